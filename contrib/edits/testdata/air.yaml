# air waits for a second after an edit, and then builds.
prepare: go build -o /dev/null
stories:
  - service: web
    code:
      file: main.go
      good: price = 3
      broken: price = (3
      still_broken: price = cost
    handler:
      file: main.go
      get: /order
      good: 'count := 2'
      broken: 'count := []int{}[price]'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: air
        ports: [auto]
  .gitignore: |
    tmp
  go.mod: |
    module shop

    go 1.22
  main.go: |
    package main

    import (
      "fmt"
      "log"
      "net/http"
      "os"
    )

    var price = 3

    func main() {
      http.HandleFunc("/order", func(w http.ResponseWriter, r *http.Request) {
        count := 2
        fmt.Fprint(w, count*price)
      })
      log.Print("listening")
      log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
    }
