# esbuild polls its files.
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
        command: esbuild src/main.js --bundle --outdir=dist --watch=forever
  .gitignore: |
    dist
  src/main.js: |
    import { price } from "./price.js";
    console.log(price);
  src/price.js: |
    export const price = 3;
