# A worker under nodemon has no port to show that it is alive.
stories:
  - service: worker
    code:
      file: worker.js
      good: price = 3
      broken: price = (3
      still_broken: price = cost
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      worker:
        command: nodemon worker.js
  worker.js: |
    const price = 3;
    console.log("waiting for orders at", price);
    setInterval(() => {}, 1000);
