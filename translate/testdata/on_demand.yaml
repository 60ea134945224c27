project: Shop
services:
  docs:
    command: ./docs
    ports: [auto]
    on_demand: {port: 3000, idle: 10m}
