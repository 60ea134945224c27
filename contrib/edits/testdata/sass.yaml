# Sass puts a space between a file and its line.
stories:
  - service: styles
    code:
      file: src/main.scss
      good: 'gap: 3px'
      broken: 'gap: (3px'
      still_broken: 'gap: $space'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      styles:
        command: sass --watch src:dist
  .gitignore: |
    dist
  src/main.scss: |
    $gap: 3px;
    p { margin: $gap; }
