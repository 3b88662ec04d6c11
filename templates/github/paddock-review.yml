# Runs `paddock check` on the result of merging each pull request, for each line of .github/paddock-folders, and keeps
# one comment that says what the change means. It also fails where the change would run a Job again.
# Make "check" a required status, and require branches to be up to date or use a merge queue: two pull requests
# that each pass can fail together.
name: Paddock review

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: paddock-review-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # Runs what the pull request brings, so its token can only read.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      report: ${{ steps.review.outputs.report }}
    steps:
      # This checks out the merge result, whose first parent is the base branch. Only all of its history shows that a
      # run was in git before, and would run again.
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install Paddock
        id: install
        run: |
          if ! grep -qs '"node_modules/cdk8s-paddock"' package-lock.json; then
            echo '::error::package-lock.json does not pin Paddock; npm install it in this repository, and commit that file' >&2
            exit 1
          fi
          # With scripts: from a git URL, Paddock is built as it is installed.
          npm ci
          echo "$PWD/node_modules/.bin" >>"$GITHUB_PATH"
      - name: Check and describe the change
        id: review
        run: paddock ci review --base 'HEAD^1'

  # Can write comments, so it checks nothing out. Forks and Dependabot get no such token: they have the job's summary.
  comment:
    needs: check
    if: >-
      !cancelled() && github.event_name == 'pull_request' && github.actor != 'dependabot[bot]'
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - name: Write or update the comment
        id: comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          REPORT: ${{ needs.check.outputs.report }}
        run: |
          body=$RUNNER_TEMP/comment.md
          {
            echo '<!-- paddock-review -->'
            if [[ -n $REPORT ]]; then base64 -d <<<"$REPORT"; else echo '## The review did not run'; fi
            printf '\n<sub>Paddock review of %s</sub>\n' "$COMMIT"
          } >"$body"
          issues=repos/$GITHUB_REPOSITORY/issues
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- paddock-review -->"))) | .id'
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [[ -n $ids ]]; then
            gh api --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$body" --silent
          else
            gh api --method POST "$issues/$NUMBER/comments" --field "body=@$body" --silent
          fi
