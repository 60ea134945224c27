# One service or action for each of several topics of docs/configuration.md. It needs only bash and perl.
#
#   kranz up -d
#   kranz env                         the automatic ports
#   edit site/index.html              web restarts
#   open http://127.0.0.1:18080/      preview starts, and stops when it is idle
#   kranz connect console             type a name; Ctrl+] leaves
#   kranz runs chores/tick            a run every ten seconds
#   kranz units web                   what systemd was given
#   kranz export /tmp/extras          the same stack, without kranz
#   kranz enable web                  bring web up after a reboot; kranz disable undoes it
#   kranz down
project: Extras

services:
  web:
    description: Has an automatic port and limits, and restarts when its page changes
    command: ./serve site/index.html
    ports: [auto]
    limits: {memory: 64M, cpu: 50%, tasks: 32}
    watch:
      paths: ["site/**/*.html"]

  preview:
    description: Runs only while someone is looking
    command: ./serve site/index.html
    ports: [auto]
    on_demand:
      port: ${PREVIEW_PORT:-18080}
      idle: 30s

  console:
    description: Prompts on a terminal
    command: |
      while read -r -p "Who is there? " name; do
        echo "Hello, $name. The site is at http://127.0.0.1:$KRANZ_PORT_WEB/"
      done
    tty: true

action_groups:
  chores:
    actions:
      tick:
        description: Tell the time
        command: date +%T
        schedule: 10s
