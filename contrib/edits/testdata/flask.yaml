# Flask announces a change, and then sleeps for up to a second.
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
        command: flask --debug run --reload --no-debugger --port $PORT
        ports: [auto]
  .gitignore: |
    __pycache__
  app.py: |
    from flask import Flask

    app = Flask(__name__)
    PRICE = 3

    @app.route("/order")
    def order():
        count = 2
        return str(count * PRICE)
