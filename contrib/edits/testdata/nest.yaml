# Nest goes on serving the old build while the new one is broken.
stories:
  - service: web
    code:
      file: src/main.ts
      good: 'price: number = 3'
      broken: 'price: number = "3"'
      still_broken: 'price: number = cost'
    handler:
      file: src/main.ts
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: nest start --watch
        ports: [auto]
  .gitignore: |
    dist
  package.json: |
    {"private": true}
  tsconfig.json: |
    {
      "compilerOptions": {
        "module": "commonjs", "target": "es2022", "outDir": "dist", "sourceMap": true,
        "experimentalDecorators": true, "skipLibCheck": true, "types": ["node"]
      },
      "include": ["src"]
    }
  src/main.ts: |
    import { Controller, Get, Module } from "@nestjs/common";
    import { NestFactory } from "@nestjs/core";

    const price: number = 3;

    @Controller()
    class Orders {
      @Get("order")
      order() {
        const count = 2;
        return count * price;
      }
    }

    @Module({ controllers: [Orders] })
    class Shop {}

    NestFactory.create(Shop).then((app) => app.listen(process.env.PORT, "127.0.0.1"));
