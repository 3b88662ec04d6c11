# Called from a team's own repository, it opens a pull request here that adds one run. paddock-merge.yml merges that.
# It succeeds once the run is on the branch, and fails if the pull request is refused, closed or never looked at.
# The token is the team's own, and may write this repository's contents and pull requests. Its account is the author.
# A private repository must allow others to call its workflows, under Settings, Actions, Access.
name: Paddock submit

on:
  workflow_call:
    inputs:
      repository:
        description: The repository that holds this workflow, as OWNER/NAME
        type: string
        required: true
      run:
        description: CALLER/RUN, with an id that the caller has never used
        type: string
        required: true
      file:
        description: The run's file, in the calling repository
        type: string
        required: true
      ref:
        description: The branch, tag or commit to check out; needed unless each checkout of the file has a ref
        type: string
      env:
        description: NAME=VALUE for every task, one a line; it is written to git
        type: string
      config:
        description: One of the config folders of .github/paddock-folders
        type: string
        default: config
    secrets:
      token:
        required: true
    outputs:
      pull-request:
        description: The pull request's URL
        value: ${{ jobs.submit.outputs.url }}

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  submit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      url: ${{ steps.submit.outputs.url }}
    steps:
      # Only all of the history shows that the run's id is new.
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          fetch-depth: 0
          repository: ${{ inputs.repository }}
          token: ${{ secrets.token }}
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          path: .paddock-source
          persist-credentials: false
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
      - name: Open the pull request, and wait for the merge
        id: submit
        env:
          PADDOCK_TOKEN: ${{ secrets.token }}
          NODE_USE_ENV_PROXY: '1'
          REPOSITORY: ${{ inputs.repository }}
          RUN: ${{ inputs.run }}
          FILE: ${{ inputs.file }}
          REF: ${{ inputs.ref }}
          VARIABLES: ${{ inputs.env }}
          CONFIG: ${{ inputs.config }}
        run: |
          paddock ci submit --repository "$REPOSITORY" --config "$CONFIG" --file ".paddock-source/$FILE" \
            --ref "$REF" --env "$VARIABLES" -- "$RUN"
