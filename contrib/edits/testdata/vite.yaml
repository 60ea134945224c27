# Vite compiles a module only when it is requested, and has no access log.
stories:
  - service: web
    get: /src/price.ts
    code:
      file: src/price.ts
      good: price = 3
      broken: price = (3
      still_broken: 'price = 3 +* 1'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: vite --host 127.0.0.1 --port $PORT
        ports: [auto]
  index.html: |
    <script type="module" src="/src/price.ts"></script>
  src/price.ts: |
    export const price = 3;
