project: "100% \"Café\" $$HOME"
services:
  "a b@c%i":
    description: "two\nExecStart=/bin/false\t%n ends in \\"
    dir: "/odd dir "
    command: |
      echo "$HOME" ${X:-y} 100% ; printf '\n' \
        'é'
    env:
      LINES: "one\n\"two\" \\ `x` $$y"
      not.a.name: x
  "-.é":
    description: uses $API_TOKEN
    depends_on: ["a b@c%i"]
    lifecycle:
      start: {argv: [./run, ";", "", "--token=$API_TOKEN", "$$literal"]}
    healthcheck:
      readiness: {type: http, url: "http://me:$API_TOKEN@localhost:8080/"}
