version: 2
project_name: remit

builds:
  - &program
    id: remit
    main: ./cmd/remit
    binary: remit
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X remit/internal/cli.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
  - <<: *program
    id: remit-hook
    main: ./cmd/remit-hook
    binary: remit-hook

before:
  hooks:
    - mkdir -p bin/completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/remit completion $shell > bin/completions/remit.$shell; done'

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, SECURITY.md, ARCHITECTURE.md, docs/**, examples/**, schemas/**, {src: bin/completions/*, dst: completions, strip_parent: true}]

nfpms:
  - formats: [deb]
    maintainer: The Remit maintainers
    description: Keeps an AI agent within its remit.
    license: Apache-2.0
    recommends: [bubblewrap]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/remit/copyright}
      - {src: examples/, dst: /usr/share/doc/remit/examples, type: tree}
      - {src: schemas/, dst: /usr/share/remit/schemas, type: tree}
      - {src: bin/completions/remit.bash, dst: /usr/share/bash-completion/completions/remit}
      - {src: bin/completions/remit.zsh, dst: /usr/share/zsh/vendor-completions/_remit}
      - {src: bin/completions/remit.fish, dst: /usr/share/fish/vendor_completions.d/remit.fish}

checksum:
  name_template: checksums.txt

changelog:
  disable: true
