# watchexec, around a server from Python's own library.
group: held-out
stories:
  - service: web
    code:
      file: server.py
      good: PRICE = 3
      broken: PRICE = (3
      still_broken: PRICE = cost
    handler:
      file: server.py
      get: /order
      good: count = 2
      broken: 'count = {}["count"]'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: watchexec --restart --exts py -- python3 server.py
        ports: [auto]
  server.py: |
    import os
    from wsgiref.simple_server import make_server

    PRICE = 3

    def app(environ, start_response):
        count = 2
        start_response("200 OK", [])
        return [b"%d" % (count * PRICE)]

    make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
