# Nuxt builds its server at each edit, and puts an error's message after an empty line.
stories:
  - service: web
    get: /order
    code:
      file: server/routes/order.js
      good: price = 3
      broken: price = (3
      still_broken: 'price = 3 +* 1'
    handler:
      file: server/routes/order.js
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: nuxt dev --no-fork --host 127.0.0.1 --port $PORT
        ports: [auto]
  .gitignore: |
    .nuxt
  package.json: |
    {"private": true, "type": "module"}
  nuxt.config.js: |
    export default { telemetry: false, devtools: { enabled: false }, compatibilityDate: "2025-01-01" };
  app.vue: |
    <template><p>Shop</p></template>
  server/routes/order.js: |
    const price = 3;

    export default defineEventHandler(() => {
      const count = 2;
      return count * price;
    });
