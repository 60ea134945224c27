# uvicorn's parent holds the port after its worker has died.
group: quick
stories:
  - service: web
    code:
      file: app.py
      good: PRICE = 3
      broken: PRICE = (3
      still_broken: PRICE = cost
    handler:
      file: app.py
      get: /order
      good: count = 2
      broken: 'count = {}["count"]'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: uvicorn --reload --lifespan off --port $PORT app:app
        ports: [auto]
  .gitignore: |
    __pycache__
  app.py: |
    PRICE = 3

    async def app(scope, receive, send):
        count = 2
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"%d" % (count * PRICE)})
