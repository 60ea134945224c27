# gunicorn's parent holds the port while a worker loads the code. It exits at any error but one of syntax.
stories:
  - service: web
    code:
      file: app.py
      good: PRICE = 3
      broken: PRICE = (3
      still_broken: 'PRICE = 3 +* 1'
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
        command: gunicorn --reload --bind 127.0.0.1:$PORT app:app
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
