# Uses every key of the grammar that shows in the effective configuration.
project: Café Shop
version: 1.10
runtime: {name: shop}
ui: {theme: nord, accent: "#112233", background: theme, color_mode: dark}
overrides: [local.yaml]

defaults:
  shell: /bin/sh
  env: {LOG: info}

services:
  api:
    command: ./api --port $PORT && echo "$${HOME}"
    description: The public API
    dir: api
    env:
      DB_PASSWORD: hunter2hunter2
      DATABASE_URL: postgres://shop:swordfish@localhost/shop
      ARGS: --key=$STRIPE_KEY
      DEBUG: true
      MODE: "no"
      BANNER: |
        two
        lines
    env_files: [api.env]
    ports: [auto(8000), 9090]
    url: http://localhost:$PORT/
    detect_ports: true
    tags: [backend]
    depends_on: [db]
    dependency_conditions:
      worker: {condition: process_log_ready}
    healthcheck:
      readiness:
        type: http
        url: http://localhost:$PORT/ready?key=$DB_PASSWORD
        headers: {X-Api-Key: abc, Accept: text/plain}
        status_code: 204
        follow_redirects: true
        initial_delay: 1s
        interval: 10s
        timeout: 500ms
        failure_threshold: 5
      liveness: {type: tcp, port_from: detected, detected_port_index: 0}
    availability: {restart: on_failure, backoff: 2s, max_restarts: 4, exit_on_end: true, exit_on_skipped: true}
    shutdown: {signal: SIGINT, timeout: 9s, command: kill $$, parent_only: true}
    success_exit_codes: [130]
    tty: true
    limits: {memory: 1.5G, cpu: 150%, tasks: 200}
    watch: {paths: ["**/*.go"], ignore: [tmp/**], debounce: 1s}
    on_demand: {port: 3000, idle: 10m}
    before_start:
      - {group: data, action: seed, run: always, params: {rows: 5, token: abc, tables: [users], note: null}}
      - {service: api, action: ping}
    actions:
      ping: {argv: [curl, "localhost:$KRANZ_PORT_API_2"], schedule: 5m}
  worker:
    lifecycle:
      start: {argv: [./worker, --queue, mail], confirm: true}
    ready_log_line: ^ready$
    env_command: direnv exec . env -0
    is_dotenv_disabled: true
    disabled: true
    offered_port: auto
    null_stdin: true
    healthcheck:
      liveness: {type: command, command: test -e alive}
  migrate:
    command: ./migrate
    task: true
    inputs: ["migrations/*.sql"]
    outputs: [schema.sql]
    redact_output: false
    actions:
      undo: {command: ./migrate down, redact_output: true}
  db:
    supervision: detached
    stop_on_exit: true
    ports: [5432]
    healthcheck:
      readiness: {type: tcp, port: $KRANZ_PORT_DB}
    lifecycle:
      start: {command: docker compose up -d, timeout: 2m}
      stop: {command: docker compose down, env_files: [stop.env]}
      logs: {run: docker compose logs -f}
      status: {type: command, command: ./status, stopped_interval: 1m, running_exit_codes: [0, 1], stopped_exit_codes: [3]}

action_groups:
  data:
    description: Sample data
    env_command: ./print-env
    env_files: [data.env]
    actions:
      console: {command: psql, interactive: true, depends_on: [migrate], description: Open a prompt}
      seed:
        run: [./seed]
        params:
          rows: {type: number, min: 1, max: 100, default: 10, arg: --rows, required: true}
          token: {type: text, env: TOKEN, default: sample, optional: true}
          note: {type: text, prompt: "Why?", min_length: 1, max_length: 9, pattern: "^[a-z]+$", positional: true}
          wipe: {type: checkbox, flag: --wipe, default: false, confirm: It deletes all rows}
          tables:
            type: checkbox
            default: []
            options:
              users: People
              orders: {flag: --orders, args: [--deep], confirm: It is slow}
              all: {run: [./seed-all]}
