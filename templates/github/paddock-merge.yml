# Merges a pull request of paddock-submit.yml without review, if it only adds or removes runs of a caller that
# .github/paddock-submitters gives to its author. This workflow, that table and Paddock come from the default branch:
# the pull request's files are read, in a folder apart, and never run. A module that the key `app` names is run only
# after `check --only-runs-of` has found that the pull request changes nothing but runs and their manifests.
# On a protected branch it needs PADDOCK_DEPLOY_KEY, as the retire workflow does.
name: Paddock merge

on:
  # Not on later pushes, which need not be the author's.
  pull_request_target:
    types: [opened]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  merge:
    if: >-
      startsWith(github.head_ref, 'paddock/') && github.base_ref == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Limit it to the default branch. A secret of the repository could be read by a workflow on any branch.
    environment: paddock-merge
    permissions:
      contents: write
      pull-requests: write
    steps:
      # Only all of the history shows that a run was in git before, and would run again.
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          fetch-depth: 0
          ssh-key: ${{ secrets.PADDOCK_DEPLOY_KEY }}
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install Paddock
        run: |
          if ! grep -qs '"node_modules/cdk8s-paddock"' package-lock.json; then
            echo '::error::package-lock.json does not pin Paddock; npm install it in this repository, and commit that file' >&2
            exit 1
          fi
          # With scripts: from a git URL, Paddock is built as it is installed.
          npm ci
          echo "$PWD/node_modules/.bin" >>"$GITHUB_PATH"
      - name: Check and merge
        id: merge
        env:
          NO_COLOR: '1'
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # Unlike a login, an id is never given to someone else.
          AUTHOR: ${{ github.event.pull_request.user.id }}
          BODY: ${{ github.event.pull_request.body }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          BRANCH: ${{ github.base_ref }}
        run: |
          refuse() {
            echo "::error::Not merged: $1."
            gh api --method POST "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --raw-field "body=Not merged: $1." --silent
            exit 1
          }
          table() { git show "$base:.github/$1" | tr -d '\r'; }

          [[ $BODY == *"$COMMIT"* ]] || refuse "its text does not name its commit, which may be someone else's"
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git fetch --quiet origin "refs/pull/$NUMBER/head"
          git worktree add --quiet --detach "$RUNNER_TEMP/merge"
          # Above that folder, so that the module finds the packages that it imports, and git does not see them.
          ln -sfn "$PWD/node_modules" "$RUNNER_TEMP/node_modules"
          cd "$RUNNER_TEMP/merge"

          for ((attempt = 1; attempt <= 20; attempt++)); do
            git fetch --quiet origin "refs/heads/$BRANCH"
            base=$(git rev-parse FETCH_HEAD)
            # A push can arrive although its answer is lost.
            if git merge-base --is-ancestor "$COMMIT" "$base"; then exit 0; fi
            # What one commit adds and the next removes would enter the history unchecked.
            [[ $(git rev-list --count "$base..$COMMIT") == 1 ]] || refuse 'it has more than one commit'
            # Paddock would follow a link to this runner's files, and might quote them in the log.
            modes=$(git diff --raw --no-renames "$base...$COMMIT" | cut -d ' ' -f 2)
            [[ $modes != *120000* ]] || refuse 'it has a symbolic link'

            caller=''
            while IFS=, read -r author name config _; do
              [[ $author == "$AUTHOR" ]] || continue
              if ! git diff --quiet "$base...$COMMIT" -- "$config/runs/$name"; then caller=$name && break; fi
            done <<<"$(table paddock-submitters)"
            [[ -n $caller ]] || refuse ".github/paddock-submitters gives none of its runs to the author $AUTHOR"
            out=$(table paddock-folders | CONFIG=$config awk -F, '$1 == ENVIRON["CONFIG"] { print $2 }')
            [[ -n $out ]] || refuse ".github/paddock-folders lacks $config"

            git checkout --quiet --detach "$base"
            # Runs look alike, so git could take one caller's folder as renamed to another's.
            git -c merge.directoryRenames=false merge --quiet --no-ff --message "Merge pull request #$NUMBER" "$COMMIT" ||
              refuse 'it conflicts with the branch; submit the run again'
            paddock check --config "$config" --out "$out" --base "$base" --only-runs-of "$caller" ||
              refuse "paddock check fails on the result of the merge; the log of this job says why"
            # GitHub's own merge could land on a newer commit than the one that was checked. A push cannot.
            if git push --quiet origin "HEAD:refs/heads/$BRANCH"; then exit 0; fi
            sleep "$((RANDOM % attempt))"
          done
          refuse 'the branch took none of 20 pushes'
