project: Shop
action_groups:
  chores:
    actions:
      often: {command: ./tidy, schedule: 1m30s, timeout: 20s}
      workdays: {command: ./report, schedule: "Mon..Fri 09:00"}
