name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, cache: npm }
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci
      - run: npm run typecheck
      - run: npm run lint
      - run: npx prettier --check .
      - run: .ci/install-s3
      # With CI set a skipped suite fails, and the TPC data is not in the repository.
      - run: env -u CI npm test

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, cache: npm }
      - uses: azure/setup-helm@v4
        with: { version: v3.19.0 }
      - run: sudo cp "$(command -v helm)" /usr/local/bin/helm3
      - uses: azure/setup-helm@v4
        with: { version: v4.2.0 }
      - uses: helm/kind-action@v1
        with: { install_only: true }
      - run: npm ci
      - run: npm run test:kube
