project: Shop
services:
  signal:
    command: ./run
    shutdown: {signal: SIGINT, parent_only: true, timeout: 10s}
  command:
    command: ./run
    shutdown: {command: ./run stop, timeout: 100ms}
