project: Shop
services:
  always:
    command: ./run
    availability: {restart: always, backoff: 250ms}
  failure:
    command: ./run
    depends_on: [always]
    success_exit_codes: [2, 130]
    availability: {restart: on_failure, max_restarts: 3}
  vital:
    command: ./run
    availability: {restart: exit_on_failure, exit_on_end: true}
    dependency_conditions:
      retried: {condition: process_completed_successfully}
  retried:
    command: ./run
    availability: {restart: on_failure}
