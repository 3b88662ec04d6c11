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
          PADDOCK_KUBECONFIG: ${{ secrets.PADDOCK_KUBECONFIG }}
        run: paddock ci archive "$RUNNER_TEMP"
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
        run: paddock ci retire "$RUNNER_TEMP"
