services:
  api:
    env: {LOG: debug}
