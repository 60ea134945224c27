# Jest runs all tests at each edit.
group: held-out
stories:
  - service: tests
    code:
      file: price.js
      good: price = 3
      broken: price = (3
      still_broken: price = 4
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      tests:
        command: jest --watchAll
  package.json: |
    {"private": true}
  price.js: |
    exports.price = 3;
  price.test.js: |
    const { price } = require("./price.js");

    test("the price", () => expect(price).toBe(3));
