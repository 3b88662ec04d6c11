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
        env:
          NO_COLOR: '1'
        run: |
          folders=config,dist
          if [[ -e .github/paddock-folders ]]; then folders=$(tr -d '\r' <.github/paddock-folders | grep '^[^#]'); fi
          report=$RUNNER_TEMP/report.md
          status=0
          while IFS=, read -r -u 3 config out _; do
            if [[ $folders == *$'\n'* ]]; then printf '\n# %s\n\n' "$config" >>"$report"; fi
            if ! paddock check --config "$config" --out "$out" 2>"$RUNNER_TEMP/stderr"; then
              status=1
              echo '> [!CAUTION]' >>"$report"
              printf '%s\n\n' "> **\`paddock check\` fails**, so what follows may not be what the config means. The job's log says why." >>"$report"
            fi
            cat "$RUNNER_TEMP/stderr" >&2
            # Indented, they are code to GitHub, so that the config's own words cannot bring mentions, links or HTML.
            awk 'sub(/^warning: /, "") {
              if (++count == 1) print "**`paddock check` warns:**\n"
              if (count <= 8) print "    " substr($0, 1, 500)
            } END {
              if (count > 8) print "    and " count - 8 " more, in the log of the job"
              if (count > 0) print ""
            }' "$RUNNER_TEMP/stderr" >>"$report"
            if ! paddock diff --base "$(git rev-parse HEAD^1)" --config "$config" --out "$out" --fail-on rerun \
              --format markdown >"$RUNNER_TEMP/diff.md"; then
              status=1
              [[ -s $RUNNER_TEMP/diff.md ]] || echo '## The change could not be read' >"$RUNNER_TEMP/diff.md"
              echo "::error::The change to $out would run Jobs again, or cannot be judged. The job's summary says which."
            fi
            cat "$RUNNER_TEMP/diff.md" >>"$report"
          done 3<<<"$folders"
          cat "$report" >>"$GITHUB_STEP_SUMMARY"
          # One folder's report always fits into a comment. Those of several may not.
          if (($(wc -c <"$report") > 65000)); then
            verdicts=$(grep -E '^(##?|>) ' "$report")
            printf '%s\n\n%s\n' "$verdicts" "The rest is too long for a comment, and is in the job's summary." >"$report"
          fi
          echo "report=$(base64 -w 0 "$report")" >>"$GITHUB_OUTPUT"
          exit "$status"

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
