# The checks that need no cluster and no outside data. .ci/run has all of them.
name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # The oldest release that Paddock supports, and the current one with long-term support.
        node: ['20', 'lts/*']
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@a0853c24544627f65ddf259abe73b1d18a591444 # v5.0.0
        with:
          node-version: ${{ matrix.node }}
      - name: Install what the tests of the pods' scripts run
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends busybox git-lfs openssl jq rsync
      # This builds too.
      - run: npm ci
      - run: npm run format:check
      - run: npm run lint
      - run: npm run typecheck
      - name: Check that dist/ follows from config/
        run: node lib/cli/main.js check
      - run: npm test --ignore-scripts
