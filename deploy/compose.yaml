# Kafka, a worker, the store and PostgreSQL on one machine. Ports are published on loopback only.
#   POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up --build
name: zhudag

x-zhudag: &zhudag
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_RETENTION_MINUTES: 525600 # a stack that was down for a week must not correct everything again
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      start_period: 2m

  postgres:
    image: postgres:17
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    volumes: [postgres:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: zhudag
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for PostgreSQL}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, zhudag]
      interval: 5s
      start_period: 1m

  topics:
    <<: *zhudag
    command: [topics, create]
    environment:
      ZHUDAG_BROKERS: kafka:19092
    depends_on:
      kafka: {condition: service_healthy}

  worker:
    <<: *zhudag
    restart: unless-stopped
    stop_grace_period: 1m
    volumes: [models:/models, cache:/home/zhudag/.cache] # the cache holds downloads from Hugging Face
    environment:
      ZHUDAG_BROKERS: kafka:19092
      ZHUDAG_LISTEN: 0.0.0.0:9464 # within the stack's network; it is not published
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 15s
      start_period: 3m
    depends_on:
      topics: {condition: service_completed_successfully}

  store:
    <<: *zhudag
    command: [store, --store, "postgresql://zhudag@postgres/zhudag"]
    restart: unless-stopped
    environment:
      ZHUDAG_BROKERS: kafka:19092
      PGPASSWORD: ${POSTGRES_PASSWORD}
    depends_on:
      topics: {condition: service_completed_successfully}
      postgres: {condition: service_healthy}

volumes:
  kafka:
  postgres:
  models:
  cache:
