project: Shop
services:
  db:
    supervision: detached
    stop_on_exit: true
    lifecycle:
      start: {command: docker compose up -d db, timeout: 2m}
      stop: {command: docker compose stop db, timeout: 30s, dir: /srv, env: {FORCE: "1"}}
      logs: {command: docker compose logs -f db}
  tunnel:
    supervision: detached
    depends_on: [db, vpn]
    lifecycle:
      start: {argv: [ssh, -fN, bastion]}
  vpn:
    supervision: detached
    lifecycle:
      status: {type: command, command: ip link show tun0}
