# Parcel rebuilds at each edit.
group: held-out
stories:
  - service: web
    code:
      file: src/price.js
      good: price = 3
      broken: price = (3
      still_broken: 'price = 3 +* 1'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: parcel index.html --no-autoinstall --host 127.0.0.1 --port $PORT
        ports: [auto]
  .gitignore: |
    dist
    .parcel-cache
  package.json: |
    {"private": true}
  index.html: |
    <script type="module" src="/src/main.js"></script>
  src/main.js: |
    import { price } from "./price.js";
    console.log(price);
  src/price.js: |
    export const price = 3;
