# `make dist` runs GoReleaser, and gives it the targets and the variables.
version: 2
project_name: holdpoint
# GoReleaser empties its folder, and dist/ also holds the images.
dist: bin/goreleaser

env:
  - CGO_ENABLED=0

before:
  hooks:
    # These are the build's own flags, so that nothing is compiled twice.
    - mkdir -p bin/completions
    - sh -c 'go run -trimpath ./cmd/exporter --completion-script-bash >bin/completions/holdpoint.bash'
    - sh -c 'go run -trimpath ./cmd/exporter --completion-script-zsh >bin/completions/_holdpoint'

builds:
  - main: ./cmd/exporter
    targets: []
    flags: [-trimpath]
    ldflags: ["{{ .Env.RELEASE_LDFLAGS }}"]
    mod_timestamp: "{{ .Env.COMMIT_EPOCH }}"

archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    # Fixed owners, modes and times make the same commit give the same bytes.
    builds_info: {owner: root, group: root, mode: 0o755}
    files:
      - src: LICENSE
        info: &plain {owner: root, group: root, mode: 0o644, mtime: "{{ .Env.COMMIT_TIME }}"}
      - {src: bin/completions/*, dst: completions, strip_parent: true, info: *plain}

krews:
  - homepage: https://github.com/holdpoint/holdpoint
    url_template: "{{ .Env.DOWNLOAD_URL }}/{{ .ArtifactName }}"
    short_description: Check that stateful workloads survive an upgrade
    description: |
      Tells whether a cluster is safe to upgrade, or a node to drain, given its
      stateful workloads, and what to do if it is not.
    # Without an index to name, no manifest is written. Nothing is pushed to it.
    repository: {owner: holdpoint, name: krew-index}
    skip_upload: true

# The Makefile's checksums also cover the chart and the images.
checksum:
  disable: true

release:
  disable: true

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"
