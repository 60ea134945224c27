project: Shop
services:
  api:
    command: ./api
    before_start:
      - action: migrate
      - {group: data, action: seed, run: always, params: {rows: 5}}
    actions:
      migrate: {command: ./api migrate, timeout: 1m}
      shell: {command: ./api shell, interactive: true}
action_groups:
  data:
    actions:
      seed:
        run: [./seed]
        params:
          rows: {type: number, arg: --rows, required: true}
