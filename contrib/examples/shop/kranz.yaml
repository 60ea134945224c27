# A small shop that needs only bash and perl, and keeps its data in ~/.cache/kranz-shop.
#
#   kranz up -d                                   start it, and wait until it is ready
#   kranz open                                    see the API in a browser
#   kranz actions run api/order --param item=tea  buy something
#   kranz logs --follow                           watch the worker ship it
#   kranz down
project: Shop

services:
  store:
    description: Keeps the data
    command: mkdir -p "$DATA" && exec ./store "$DATA/$KRANZ_RUNTIME.log"
    env:
      DATA: ${XDG_CACHE_HOME:-$HOME/.cache}/kranz-shop
    tags: [backend]
    ports: [auto]
    actions:
      report:
        description: Count the orders
        command: |
          echo "waiting: $(./ask COUNT orders)"
          echo "shipped: $(./ask COUNT shipped)"

  migrate:
    description: Loads the catalogue, then exits
    command: ./migrate
    task: true
    depends_on: [store]

  api:
    description: Takes orders over HTTP
    command: ./api
    tags: [backend]
    ports: [auto]
    depends_on: [store, migrate]
    healthcheck:
      readiness: {type: http, url: "http://127.0.0.1:$PORT/ready"}
    availability: {restart: on_failure}
    actions:
      order:
        description: Place an order
        run: [./order]
        params:
          item: {type: select, options: [coffee, tea, cake], default: coffee}

  worker:
    description: Ships the orders
    command: ./worker
    depends_on: [api]
    healthcheck:
      readiness: {type: command, command: ./ask GET worker | grep -qx "$KRANZ_RUN"}
    availability: {restart: always}
