# What the .deb and .rpm packages hold. contrib/package builds them.
name: kranz
version: ${VERSION}
arch: ${ARCH}
section: devel
maintainer: The kranz maintainers
description: |-
  Run a development stack as systemd user units
  kranz starts the services of a kranz.yaml, Procfile or process-compose.yaml
  in order, keeps their logs in the journal, and shows them on the command
  line, in a terminal interface and to coding agents over MCP.
rpm:
  buildhost: localhost
overrides:
  deb:
    depends: [systemd (>= 247)]
  rpm:
    depends: [systemd >= 247]
contents:
  - {src: "dist/kranz-linux-${ARCH}", dst: /usr/bin/kranz, expand: true}
  - {src: dist/stage/completions/bash, dst: /usr/share/bash-completion/completions/kranz}
  - {src: dist/stage/completions/fish, dst: /usr/share/fish/vendor_completions.d/kranz.fish}
  - {src: dist/stage/completions/zsh, dst: /usr/share/zsh/vendor-completions/_kranz, packager: deb}
  - {src: dist/stage/completions/zsh, dst: /usr/share/zsh/site-functions/_kranz, packager: rpm}
  - {src: dist/stage/man/*, dst: /usr/share/man/man1/}
  - {dst: /usr/share/kranz, type: dir}
  - {src: dist/stage/kranz.schema.json, dst: /usr/share/kranz/kranz.schema.json}
  - {src: dist/stage/skills, dst: /usr/share/kranz/skills, type: tree}
  - {src: dist/stage/examples, dst: /usr/share/kranz/examples, type: tree}
  - {src: dist/stage/docs, dst: /usr/share/doc/kranz, type: tree}
