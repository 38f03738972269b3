# Three nodes and a worker behind HAProxy, with PostgreSQL and its synchronous replica, Valkey and RabbitMQ.
#
# The passwords go into URLs, so make them of letters and digits, and keep them: the volumes remember the first.
#
#   for name in POSTGRES REPLICATION VALKEY RABBITMQ; do
#       echo "${name}_PASSWORD=$(openssl rand -hex 24)"
#   done >deploy/.env
#   docker compose -f deploy/compose.yaml up --build --detach
#   docker compose -f deploy/compose.yaml exec brevi-1 brevi key create --email you@example.com --role admin
#
# Writes wait while the replica is away, and nothing fails over by itself. To fail over, remove postgres-1, which
# must never come back as a primary, and promote the replica. Its commits then wait for nobody.
#
#   docker compose -f deploy/compose.yaml rm --stop --force postgres-1
#   docker compose -f deploy/compose.yaml exec postgres-2 pg_ctl promote
name: brevi

x-brevi: &brevi
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  command: [serve, --role, api]
  environment:
    BREVI_BASE_URL: ${BREVI_BASE_URL:-http://localhost:${GATEWAY_PORT:-8080}}
    BREVI_DATABASE_URL: postgres://brevi:${POSTGRES_PASSWORD:?}@postgres-1:5432,postgres-2:5432/brevi
    BREVI_DATABASE_REPLICA_URLS: postgres://brevi:${POSTGRES_PASSWORD:?}@postgres-2:5432/brevi
    BREVI_REDIS_URL: redis://:${VALKEY_PASSWORD:?}@valkey:6379
    BREVI_AMQP_URL: amqp://brevi:${RABBITMQ_PASSWORD:?}@rabbitmq:5672/%2f
    BREVI_TRUSTED_PROXIES: &subnet ${BREVI_SUBNET:-172.29.80.0/24}
    BREVI_DRAIN_SECS: "3"
    # It holds the clicks that neither RabbitMQ nor PostgreSQL could take, so each node has a volume of its own.
    BREVI_DATA_DIR: /var/lib/brevi
  depends_on:
    postgres-1: { condition: service_healthy }
    postgres-2: { condition: service_healthy }
  restart: unless-stopped
  # The drain, 20 s for the requests in flight, and storing the last clicks.
  stop_grace_period: 35s

x-postgres: &postgres
  image: postgres:17
  # Each Brevi process opens some 20 connections at most, and a command as many again.
  command: [-c, max_connections=200]
  healthcheck:
    # Over TCP, since the server that sets a new database up listens only on its socket.
    test: [CMD, pg_isready, --host, 127.0.0.1, --username, brevi]
    interval: 2s
    start_period: 5m
  shm_size: 256m
  restart: unless-stopped

services:
  haproxy:
    image: haproxy:3.0
    environment:
      GATEWAY_LISTEN: :8080
      GATEWAY_NODE_1: brevi-1:3000
      GATEWAY_NODE_2: brevi-2:3000
      GATEWAY_NODE_3: brevi-3:3000
      GATEWAY_USES_DNS: "1"
      GATEWAY_API_LIMIT: ${GATEWAY_API_LIMIT:-1000}
      GATEWAY_VISIT_LIMIT: ${GATEWAY_VISIT_LIMIT:-5000}
    ports: ["${GATEWAY_PORT:-8080}:8080"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ulimits: { nofile: 65536 }
    depends_on: [brevi-1, brevi-2, brevi-3]
    restart: unless-stopped

  brevi-1:
    <<: *brevi
    hostname: brevi-1
    volumes: ["brevi-1:/var/lib/brevi"]

  brevi-2:
    <<: *brevi
    hostname: brevi-2
    volumes: ["brevi-2:/var/lib/brevi"]

  brevi-3:
    <<: *brevi
    hostname: brevi-3
    volumes: ["brevi-3:/var/lib/brevi"]

  worker:
    <<: *brevi
    hostname: worker
    command: [serve, --role, worker]
    volumes: ["worker:/var/lib/brevi"]

  postgres-1:
    <<: *postgres
    environment:
      POSTGRES_USER: brevi
      POSTGRES_DB: brevi
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      REPLICATION_PASSWORD: ${REPLICATION_PASSWORD:?}
    volumes:
      - postgres-1:/var/lib/postgresql/data
      - ./postgres/primary.sh:/docker-entrypoint-initdb.d/primary.sh:ro

  postgres-2:
    <<: *postgres
    user: postgres
    entrypoint: [/replica.sh]
    environment:
      PGDATA: /var/lib/postgresql/data/replica
      PGPASSWORD: ${REPLICATION_PASSWORD:?}
    volumes:
      - postgres-2:/var/lib/postgresql/data
      - ./postgres/replica.sh:/replica.sh:ro
    depends_on:
      postgres-1: { condition: service_healthy }

  valkey:
    image: valkey/valkey:8
    # It is only a cache, so it saves nothing.
    command:
      - valkey-server
      - --requirepass
      - ${VALKEY_PASSWORD:?}
      - --save
      - ""
      - --maxmemory
      - 256mb
      - --maxmemory-policy
      - allkeys-lru
    restart: unless-stopped

  rabbitmq:
    image: rabbitmq:4.2
    # Its data is filed under its host's name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: brevi
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: *subnet

volumes:
  brevi-1:
  brevi-2:
  brevi-3:
  worker:
  postgres-1:
  postgres-2:
  rabbitmq:
