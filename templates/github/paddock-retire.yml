# Takes finished runs out of git every hour, for each line of .github/paddock-folders. The pruner then deletes their
# Jobs and logs, so these are first kept as an artifact of this workflow, which whoever can read the repository can download.
# It needs the secret PADDOCK_KUBECONFIG, which may be read-only. GitHub's own token cannot push to a protected branch,
# so there it also needs PADDOCK_DEPLOY_KEY. docs/how-to/retire-and-archive.md in the package has the steps.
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
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          # Without the secret, the job's token pushes.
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
      - name: Save the runs that are due
        id: save
        env:
          KUBECONFIG_TEXT: ${{ secrets.PADDOCK_KUBECONFIG }}
        run: |
          if [[ -z $KUBECONFIG_TEXT ]]; then
            echo '::error::Set the secret PADDOCK_KUBECONFIG to a kubeconfig that can read the runs.'
            exit 1
          fi
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig
          (umask 077 && printf '%s\n' "$KUBECONFIG_TEXT" >"$KUBECONFIG")
          folders=config,dist
          if [[ -e .github/paddock-folders ]]; then folders=$(tr -d '\r' <.github/paddock-folders | grep '^[^#]'); fi
          printf '%s\n' "$folders" >"$RUNNER_TEMP/folders"
          # One cluster that fails does not hold up the others. The last step fails for it.
          line=0
          while IFS=, read -r -u 3 config out context argocd_context; do
            line=$((line + 1))
            paddock retire --config "$config" --out "$out" --archive "$RUNNER_TEMP/archive/$config" \
              ${context:+--context "$context"} ${argocd_context:+--argocd-context "$argocd_context"} ||
              touch "$RUNNER_TEMP/failed"
            git diff --binary --diff-filter=D -- "$config/runs" >"$RUNNER_TEMP/$line.patch"
            git reset --quiet --hard
            git clean --quiet --force -d -- "$out"
          done 3<"$RUNNER_TEMP/folders"
      # To keep the archive elsewhere, replace this step and the next.
      - name: Publish no logs
        if: github.event.repository.visibility == 'public'
        run: |
          echo '::error::Anyone could download the logs from a public repository. Upload them to a store of your own.'
          exit 1
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: paddock-archive-${{ github.run_attempt }}
          path: ${{ runner.temp }}/archive
          include-hidden-files: true
          if-no-files-found: ignore
      # Only after the upload, and only the runs that it holds.
      - name: Take them out of git
        id: retire
        env:
          PADDOCK_BRANCH: ${{ github.ref_name }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          line=0
          while IFS=, read -r -u 3 config out _; do
            line=$((line + 1))
            patch=$RUNNER_TEMP/$line.patch
            [[ -s $patch ]] || continue
            PADDOCK_CONFIG=$config PADDOCK_OUT=$out bash scripts/paddock-push 'Retire finished runs' git apply "$patch" ||
              touch "$RUNNER_TEMP/failed"
            git reset --quiet --hard
          done 3<"$RUNNER_TEMP/folders"
          if [[ -e $RUNNER_TEMP/failed ]]; then
            echo '::error::Not all that was due is retired. The log of this step, or of the one that saves the runs, says why.'
            exit 1
          fi
