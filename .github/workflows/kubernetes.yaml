name: Kubernetes

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, cache: npm }
      - uses: azure/setup-helm@v4
        with: { version: v4.2.0 }
      - uses: helm/kind-action@v1
        with: { install_only: true }
      - run: npm ci
      - run: npm run test:kube
