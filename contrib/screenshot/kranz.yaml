# Stand-ins for a stack whose API is about to crash, for the README's picture.
project: Shop

x-listen: &listen |
  exec perl -MIO::Socket::INET -e '
    $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ENV{PORT}", Listen => 5, ReuseAddr => 1);
    1 while $server->accept'

services:
  postgres:
    command: *listen
    ports: [auto]
    actions:
      psql: {command: psql, interactive: true}
  migrate:
    command: echo applied 3 migrations
    task: true
    depends_on: [postgres]
  api:
    command: |
      printf '\033[32mready\033[0m  listening on http://localhost:%s\n' "$PORT"
      printf '\033[36mGET\033[0m    /products  200  12ms\n'
      printf '\033[36mPOST\033[0m   /cart      201  31ms\n'
      sleep 3
      printf '\033[36mPOST\033[0m   /checkout\n'
      echo 'Error: connect ECONNREFUSED 127.0.0.1:12111'
      echo '    at Payments.charge (src/payments.js:41:11)'
      echo '    at async checkout (src/routes/checkout.js:18:3)'
      exit 1
    ports: [auto]
    ready_log_line: listening
    depends_on: [migrate]
  worker:
    command: |
      for id in 41 42 43; do echo '{"level":"error","msg":"job failed","id":'$id'}'; done
      sleep 600
    depends_on: [postgres]
  web:
    command: *listen
    ports: [auto]
    url: http://localhost:$PORT
    depends_on: [api]
  payments:
    command: *listen
    disabled: true
