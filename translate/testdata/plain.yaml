project: Shop
services:
  api:
    description: The public API
    command: ./api --port "$PORT"
    ports: [auto]
    env: {MODE: dev}
