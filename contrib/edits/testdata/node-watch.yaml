# Node's own watcher, around an ES module.
stories:
  - service: web
    code:
      file: server.mjs
      good: price = 3
      broken: price = (3
      still_broken: price = cost
    handler:
      file: server.mjs
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: node --watch server.mjs
        ports: [auto]
  server.mjs: |
    import express from "express";

    const price = 3;
    const app = express();
    app.get("/order", (request, response) => {
      const count = 2;
      response.send(String(count * price));
    });
    app.listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
