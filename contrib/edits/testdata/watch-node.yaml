# kranz's own watch, around a Node server that exits when it is broken.
stories:
  - service: web
    code:
      file: server.js
      good: price = 3
      broken: price = (3
      still_broken: price = cost
    handler:
      file: server.js
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: node server.js
        ports: [auto]
        watch: {paths: [server.js]}
  server.js: |
    const express = require("express");

    const price = 3;
    const app = express();
    app.get("/order", (request, response) => {
      const count = 2;
      response.send(String(count * price));
    });
    app.listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
