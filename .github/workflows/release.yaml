name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write
  packages: write

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Build the image and package the chart
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$image:$version" --push .
          sed -i "s|^  repository: damson$|  repository: $image|" charts/damson/values.yaml
          helm package charts/damson --version "$version" --app-version "$version"
          gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md "damson-$version.tgz"
