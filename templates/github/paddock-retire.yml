# Takes finished runs out of git every hour, for each line of .github/paddock-folders. The pruner then deletes their
# Jobs and logs.
# It needs the secret PADDOCK_KUBECONFIG, which may be read-only. GitHub's own token cannot push to a protected branch,
# so there it also needs PADDOCK_DEPLOY_KEY. docs/retiring.md in the package says how to make both.
name: Paddock retire

on:
  schedule:
    - cron: '17 * * * *'
  workflow_dispatch:

permissions: {}

concurrency:
  group: paddock-retire

defaults:
  run:
    shell: bash

jobs:
  retire:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # Limit it to the default branch. A secret of the repository could be read by a workflow on any branch.
    environment: paddock-retire
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          # Without the secret, the job's token pushes.
          ssh-key: ${{ secrets.PADDOCK_DEPLOY_KEY }}
      - uses: actions/setup-node@v5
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
      - name: Retire runs
        id: retire
        env:
          KUBECONFIG_TEXT: ${{ secrets.PADDOCK_KUBECONFIG }}
          PADDOCK_BRANCH: ${{ github.ref_name }}
        run: |
          if [[ -z $KUBECONFIG_TEXT ]]; then
            echo '::error::Set the secret PADDOCK_KUBECONFIG to a kubeconfig that can read the runs.'
            exit 1
          fi
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig
          (umask 077 && printf '%s\n' "$KUBECONFIG_TEXT" >"$KUBECONFIG")
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          folders=config,dist
          if [[ -e .github/paddock-folders ]]; then folders=$(tr -d '\r' <.github/paddock-folders | grep '^[^#]'); fi
          # One cluster that fails does not hold up the others.
          status=0
          while IFS=, read -r -u 3 config out context argocd_context; do
            PADDOCK_CONFIG=$config PADDOCK_OUT=$out bash scripts/paddock-push 'Retire finished runs' \
              paddock retire --config "$config" --out "$out" \
              ${context:+--context "$context"} ${argocd_context:+--argocd-context "$argocd_context"} || status=$?
            git reset --quiet --hard
          done 3<<<"$folders"
          exit "$status"
