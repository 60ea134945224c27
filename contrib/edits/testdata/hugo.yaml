# Hugo rebuilds at each edit.
group: held-out
stories:
  - service: web
    code:
      file: layouts/index.html
      good: add 1 2
      broken: add (1 2
      still_broken: sum 1 2
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: hugo server --port $PORT
        ports: [auto]
  .gitignore: |
    public
    resources
    .hugo_build.lock
  hugo.toml: |
    disableKinds = ["taxonomy", "term"]
  layouts/index.html: |
    <p>{{ add 1 2 }}</p>
