# webpack prints its errors on stdout, among its statistics.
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
        command: webpack --watch --mode development ./src/main.js
  .gitignore: |
    dist
  src/main.js: |
    import { price } from "./price.js";
    console.log(price);
  src/price.js: |
    export const price = 3;
