project: Shop Dev
services:
  db:
    command: ./db
    healthcheck:
      readiness: {type: tcp, port: 5432, initial_delay: 500ms}
  db-init:
    command: ./init
    depends_on: [db]
  lint:
    command: ./lint
    disabled: true
  api:
    command: ./api
    dependency_conditions:
      db-init: {condition: process_completed_successfully}
      lint: {condition: process_completed}
    healthcheck:
      readiness: {type: http, url: "http://localhost:8080/ready?deep=1", status_code: 204}
      liveness: {type: tcp, port: 8080}
  queue:
    command: ./queue
    ready_log_line: "^listening on [0-9]+$"
  web:
    command: ./web
    dependency_conditions:
      api: {condition: process_started}
      queue: {condition: process_log_ready}
    healthcheck:
      readiness: {type: command, command: test -e ready}
