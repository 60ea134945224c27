# tsx compiles with esbuild, and restarts its child.
stories:
  - service: web
    code:
      file: server.ts
      good: price = 3
      broken: price = (3
      still_broken: price = cost
    handler:
      file: server.ts
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: tsx watch server.ts
        ports: [auto]
  server.ts: |
    import express from "express";

    const price = 3;
    const app = express();
    app.get("/order", (request, response) => {
      const count = 2;
      response.send(String(count * price));
    });
    app.listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
