# tsc has no port, and says nothing more while the code stays broken.
stories:
  - service: types
    code:
      file: src/price.ts
      good: 'price: number = 3'
      broken: 'price: number = "3"'
      still_broken: 'price: number = cost'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      types:
        command: tsc --watch
  .gitignore: |
    dist
  tsconfig.json: |
    {"compilerOptions": {"outDir": "dist", "strict": true, "lib": ["es2020"], "types": [], "skipLibCheck": true}, "include": ["src"]}
  src/price.ts: |
    export const price: number = 3;
