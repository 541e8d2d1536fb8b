name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The tests install Debian's packages, and Ubuntu ships Chromium only as a snap.
    container:
      image: golang:1.26-bookworm
      options: --init
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  cluster:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # The suite upgrades from the first release, which it takes from the history.
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - uses: helm/kind-action@v1
        with:
          cluster_name: holdpoint
          config: test/cluster/kind.yaml
      - name: Build and load the images
        run: |
          git worktree add "$RUNNER_TEMP/first" b63bbe2
          make -C "$RUNNER_TEMP/first" image VERSION=v0.0.0-first PLATFORMS=linux/amd64 DIST="$PWD/dist"
          make image VERSION=v0.0.0-ci PLATFORMS=linux/amd64
          for image in dist/*.image.tar; do kind load image-archive --name holdpoint "$image"; done
          kind get kubeconfig --name holdpoint >"$RUNNER_TEMP/kubeconfig"
      - run: >-
          make test-cluster TEST_KUBECONFIG="$RUNNER_TEMP/kubeconfig" DRAIN_NODES_OF=kind-holdpoint
          TEST_IMAGE=localhost/holdpoint:0.0.0-ci PREVIOUS_IMAGE=localhost/holdpoint:0.0.0-first
