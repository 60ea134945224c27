# The project that ./demo drives. It runs a copy, in a temporary directory.
project: mcp-demo
services:
  clock:
    command: while date; do sleep 1; done
    actions:
      stamp:
        description: Append a line to stamps.txt, and print how many it has
        command: date >> stamps.txt && wc -l < stamps.txt
