# Merges a pull request of paddock-submit.yml without review, if it only adds or removes runs of a caller that
# .github/paddock-submitters gives to its author, and then deletes its branch. This workflow, that table and Paddock come
# from the default branch: the pull request's files are read, in a folder apart, and never run.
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
          PADDOCK_TOKEN: ${{ github.token }}
          NODE_USE_ENV_PROXY: '1'
        run: paddock ci merge
