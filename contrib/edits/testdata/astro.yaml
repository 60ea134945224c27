# Astro compiles a page when it is requested.
group: held-out
stories:
  - service: web
    get: /
    code:
      file: src/pages/index.astro
      good: price = 3
      broken: price = (3
      still_broken: price = cost
    handler:
      file: src/pages/order.js
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: astro dev --host 127.0.0.1 --port $PORT
        ports: [auto]
  .gitignore: |
    .astro
  package.json: |
    {"private": true, "type": "module"}
  src/pages/index.astro: |
    ---
    const price = 3;
    ---
    <p>{price}</p>
  src/pages/order.js: |
    export function GET() {
      const count = 2;
      return Response.json(count);
    }
