# Archives of the command line: `goreleaser release --snapshot --clean` writes them to dist/.
version: 2
project_name: vgauss

builds:
  - main: ./cmd/vgauss
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, LICENSE*, docs/*, examples/data/*]

changelog:
  disable: true # CHANGELOG.md is the record
