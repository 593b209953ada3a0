# docker compose up --detach --scale parser=4
# docs/deployment.md tells how to read the token, and what .env may set.
name: forebay

x-home: &home
  type: bind
  source: ${HOST_FOLDER:-./forebay-data}
  target: /srv/forebay
  bind: {create_host_path: true}

x-lasting: &lasting
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-environment: &environment
  FOREBAY_DB_FILE: /run/secrets/database/url
  FOREBAY_KAFKA: kafka:9092
  FOREBAY_BLOBS: /var/lib/forebay/blobs
  # The default follows the host's cores, whatever the container's memory.
  FOREBAY_WORKERS: ${FOREBAY_WORKERS:-2}

x-service: &service
  <<: *lasting
  image: forebay:0.1.0
  pull_policy: never
  user: ${HOST_UID:-1000}:${HOST_GID:-1000}
  read_only: true
  cap_drop: [ALL]
  # Room for two workers of max_worker_bytes, so that a greedy file ends its worker and no more.
  mem_limit: ${SERVICE_MEMORY:-9g}
  stop_grace_period: 30s
  environment: *environment
  volumes:
    - *home
    - blobs:/var/lib/forebay/blobs
    - database-secrets:/run/secrets/database:ro
    - /tmp
  # Services wait for the servers by themselves. This makes the servers the last to stop.
  depends_on:
    setup: {condition: service_completed_successfully}
    postgres: {condition: service_started}
    kafka: {condition: service_started}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, sys;
        probe = http.client.HTTPConnection('127.0.0.1:8000', timeout=4);
        probe.request('GET', '/readyz');
        sys.exit(probe.getresponse().status != 200)
    interval: 10s
    timeout: 5s
    start_period: 2m

# What reads strangers' files cannot change the inbox, the formats or the plug-ins.
x-reader: &reader
  <<: *service
  volumes:
    - {<<: *home, read_only: true}
    - blobs:/var/lib/forebay/blobs
    - database-secrets:/run/secrets/database:ro
    - /tmp

services:
  # Runs as root for a moment, since Docker gives new folders and volumes to root.
  setup:
    image: forebay:0.1.0
    pull_policy: never
    build: {context: ., dockerfile: deploy/Dockerfile}
    command:
      - python
      - -m
      - forebay_cli.container_setup
      - --owner=${HOST_UID:-1000}:${HOST_GID:-1000}
      - --blobs=/var/lib/forebay/blobs
      - --database=postgres:5432
      - --database-secrets=/run/secrets/database
      - --api-secrets=/run/secrets/api
    user: "0:0"
    read_only: true
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETUID]
    security_opt: ["no-new-privileges:true"]
    network_mode: none
    mem_limit: 256m
    volumes:
      - *home
      - blobs:/var/lib/forebay/blobs
      - database-secrets:/run/secrets/database
      - api-secrets:/run/secrets/api

  watcher:
    <<: *service
    command: [forebay, service, watcher]

  parser:
    <<: *reader
    command: [forebay, service, parser]

  validator:
    <<: *reader
    command: [forebay, service, validator]

  writer:
    <<: *service
    command: [forebay, service, writer]

  api:
    <<: *service
    command: [forebay, service, api]
    environment:
      <<: *environment
      FOREBAY_TOKEN_FILE: /run/secrets/api/token
    ports: ["${API_ADDRESS:-127.0.0.1:8000}:8000"]
    volumes:
      - *home
      - blobs:/var/lib/forebay/blobs
      - database-secrets:/run/secrets/database:ro
      - api-secrets:/run/secrets/api:ro
      - /tmp

  postgres:
    <<: *lasting
    image: postgres:17.7-bookworm@sha256:86e0b703649d7a792bd9243ee28afc9d8f7c6b2b5638077c9d6882d4d472bbfd
    # A service may hold 8 connections more than it has workers, and there may be 12 parsers.
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_PASSWORD_FILE: /run/secrets/database/password
    configs:
      - {source: database-owner, target: /docker-entrypoint-initdb.d/owner.sql}
    volumes:
      - postgres:/var/lib/postgresql/data
      - database-secrets:/run/secrets/database:ro
    depends_on:
      setup: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=forebay]
      interval: 10s
      timeout: 5s
      start_period: 2m
    mem_limit: ${POSTGRES_MEMORY:-2g}
    shm_size: 256m
    stop_grace_period: 1m

  kafka:
    <<: *lasting
    image: apache/kafka:4.1.1@sha256:0bc1bb2478f45b6cea78864df86acdc11e8df2c5172477819a4d12942cbe5d40
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_HEAP_OPTS: -Xms256m -Xmx512m
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      # Kafka's own tools would start a second Java each time.
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9092"]
      interval: 10s
      timeout: 5s
      start_period: 2m
    cap_drop: [ALL]
    mem_limit: 1g
    stop_grace_period: 1m

configs:
  # The password passes to a plain role, and the superuser cannot sign in over the network.
  database-owner:
    content: |
      \getenv password POSTGRES_PASSWORD
      CREATE ROLE forebay LOGIN PASSWORD :'password';
      CREATE DATABASE forebay OWNER forebay;
      ALTER ROLE postgres PASSWORD NULL;

volumes:
  api-secrets:
  blobs:
  database-secrets:
  kafka:
  postgres:
