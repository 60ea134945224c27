# Five services in one checkout. An edit must change the verdict of its own service only.
stories:
  - service: api
    dir: api
    code:
      file: api/views.py
      good: PRICE = 3
      broken: PRICE = (3
      still_broken: PRICE = cost
    handler:
      file: api/views.py
      get: /order
      good: count = 2
      broken: 'count = {}["count"]'
  - service: web
    dir: web
    code:
      file: web/server.js
      good: price = 3
      broken: price = (3
      still_broken: price = cost
    handler:
      file: web/server.js
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
  - service: worker
    dir: worker
    code:
      file: worker/worker.js
      good: price = 3
      broken: price = (3
      still_broken: price = cost
  - service: types
    dir: types
    code:
      file: types/src/price.ts
      good: 'price: number = 3'
      broken: 'price: number = "3"'
      still_broken: 'price: number = cost'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      db:
        command: redis-server --bind 127.0.0.1 --port $PORT --save ""
        ports: [auto]
        dir: db
      api:
        command: django-admin runserver --pythonpath . --settings settings 127.0.0.1:$PORT
        ports: [auto]
        dir: api
        depends_on: [db]
      web:
        command: nodemon server.js
        ports: [auto]
        dir: web
        depends_on: [api]
      worker:
        command: node --watch worker.js
        dir: worker
        depends_on: [db]
      types:
        command: tsc --watch
        dir: types
  .gitignore: |
    __pycache__
    dist
  db/.gitignore: |
    dump.rdb
  api/settings.py: |
    SECRET_KEY = "trial"
    DEBUG = True
    ROOT_URLCONF = "urls"
  api/urls.py: |
    from django.urls import path
    import views

    urlpatterns = [path("order", views.order)]
  api/views.py: |
    from django.http import HttpResponse

    PRICE = 3

    def order(request):
        count = 2
        return HttpResponse(str(count * PRICE))
  web/server.js: |
    const express = require("express");

    const price = 3;
    const app = express();
    app.get("/order", (request, response) => {
      const count = 2;
      response.send(String(count * price));
    });
    app.listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
  worker/worker.js: |
    const price = 3;
    console.log("waiting for orders at", price);
    setInterval(() => {}, 1000);
  types/tsconfig.json: |
    {"compilerOptions": {"outDir": "dist", "strict": true, "lib": ["es2020"], "types": [], "skipLibCheck": true}, "include": ["src"]}
  types/src/price.ts: |
    export const price: number = 3;
