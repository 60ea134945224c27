# Eleventy rebuilds at each edit.
group: held-out
stories:
  - service: site
    code:
      file: src/index.njk
      good: '3 | round'
      broken: '(3 | round'
      still_broken: '3 | rounded'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      site:
        command: eleventy --watch --input src
  .gitignore: |
    _site
  src/index.njk: |
    <p>{{ 3 | round }}</p>
