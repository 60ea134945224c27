project: Shop
services:
  api:
    command: ./api
    limits: {memory: 512M, cpu: 150%, tasks: 200}
