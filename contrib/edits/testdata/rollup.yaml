# Rollup marks an error with [!].
stories:
  - service: bundle
    code:
      file: src/price.js
      good: price = 3
      broken: price = (3
      still_broken: 'price = 3 +* 1'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      bundle:
        command: rollup src/main.js --dir dist --watch
  .gitignore: |
    dist
  src/main.js: |
    import { price } from "./price.js";
    console.log(price);
  src/price.js: |
    export const price = 3;
