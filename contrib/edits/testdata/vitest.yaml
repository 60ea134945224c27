# Vitest runs the tests that an edit affects. The second error names only the test.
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
        command: vitest --watch
  price.js: |
    export const price = 3;
  price.test.js: |
    import { expect, test } from "vitest";
    import { price } from "./price.js";

    test("the price", () => expect(price).toBe(3));
