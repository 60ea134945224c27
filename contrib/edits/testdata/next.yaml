# Next.js compiles a route when it is first requested.
stories:
  - service: web
    get: /
    code:
      file: app/page.js
      good: price = 3
      broken: price = (3
      still_broken: price = cost
    handler:
      file: app/order/route.js
      get: /order
      good: count = 2
      broken: 'count = JSON.parse("null").count'
files:
  kranz.yaml: |
    project: "@NAME@"
    services:
      web:
        command: NODE_OPTIONS=--require=./offline.js next dev --hostname 127.0.0.1 --port $PORT
        ports: [auto]
  .gitignore: |
    .next
  offline.js: |
    // Next.js has no setting to turn off its check for a newer version.
    globalThis.fetch = async () => { throw new Error("offline"); };
  package.json: |
    {"private": true}
  app/layout.js: |
    export default function Layout({ children }) {
      return <html><body>{children}</body></html>;
    }
  app/page.js: |
    const price = 3;

    export default function Page() {
      return <p>{price}</p>;
    }
  app/order/route.js: |
    export function GET() {
      const count = 2;
      return Response.json(count);
    }
