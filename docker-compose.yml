# The production site. Run deploy/make-env once, then `docker compose up -d`. See docs/operator.md.
name: spanboard

x-spanboard: &spanboard
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Every SPANBOARD_ setting in .env reaches the site.
  env_file:
    - path: .env
      required: false
  environment: &environment
    DATABASE_URL: postgres://spanboard:${POSTGRES_PASSWORD:?Run deploy/make-env first}@postgres:5432/spanboard
    REDIS_URL: redis://redis:6379/0
    SPANBOARD_SECRET_KEY: ${SPANBOARD_SECRET_KEY:?Run deploy/make-env first}
    SPANBOARD_URL: ${SPANBOARD_URL:-http://127.0.0.1:8000}
    SPANBOARD_DATA_DIR: /data
    SPANBOARD_HEARTBEAT_FILE: /tmp/heartbeat
  volumes:
    - data:/data
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}
  logging: &logging
    driver: local

x-celery: &celery
  <<: *spanboard
  stop_grace_period: 1m
  healthcheck:
    test: [CMD, sh, -c, 'find "$$SPANBOARD_HEARTBEAT_FILE" -mmin -2 | grep -q .']
    interval: 30s
    start_period: 1m

services:
  migrate:
    <<: *spanboard
    command: [spanboard, manage, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *spanboard
    command: [gunicorn, -c, "python:config.gunicorn", --bind, "0.0.0.0:8000"]
    ports:
      - ${WEB_ADDRESS:-127.0.0.1:8000}:8000
    stop_grace_period: 40s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      timeout: 10s
      start_period: 1m

  scoring:
    <<: *celery
    command: [celery, -A, config, worker, --queues, scoring, --concurrency, "${SCORING_PROCESSES:-2}"]

  # Statistics, rescoring, figures and training give way to the teams' runs.
  background:
    <<: *celery
    command: [nice, celery, -A, config, worker, --queues, background, --concurrency, "2"]
    cpu_shares: 128

  pages:
    <<: *celery
    command: [nice, celery, -A, config, worker, --queues, pages, --concurrency, "1"]
    cpu_shares: 128

  training:
    <<: *celery
    command: [nice, celery, -A, config, worker, --queues, training, --concurrency, "1"]
    cpu_shares: 128

  mail:
    <<: *celery
    command: [celery, -A, config, worker, --queues, mail, --concurrency, "1"]

  # `docker compose --profile sealed up -d` adds the runner of teams' systems. Whoever controls it controls
  # this machine, through the engine's socket. See docs/sealed.md.
  runner: &runner
    <<: *celery
    profiles: [sealed]
    command: [celery, -A, config, worker, --queues, systems, --concurrency, "1"]
    group_add: ["${ENGINE_GROUP:-0}"]
    # Under SELinux, a labelled container may not use the engine's socket.
    security_opt: ["no-new-privileges:true", "label:disable"]
    environment:
      <<: *environment
      SPANBOARD_CONTAINER_ENGINE: docker
      TMPDIR: ${RUNNER_TMPDIR:-/var/lib/spanboard-runner}
    volumes:
      - data:/data
      - ${ENGINE_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - ${ENGINE_CLIENT:-/usr/bin/docker}:/usr/local/bin/docker:ro
      # The engine mounts folders from these two by the paths that the runner knows them by.
      - /dev/shm:/dev/shm
      - ${RUNNER_TMPDIR:-/var/lib/spanboard-runner}:${RUNNER_TMPDIR:-/var/lib/spanboard-runner}

  # The same profile adds the worker for tracks that have their own scorer. See docs/own-scorer.md.
  scorer:
    <<: *runner
    command: [celery, -A, config, worker, --queues, scorers, --concurrency, "2"]

  beat:
    <<: *celery
    command: [celery, -A, config, beat]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: spanboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Run deploy/make-env first}
      POSTGRES_DB: spanboard
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, spanboard]
      interval: 5s
      start_period: 1m
    logging: *logging

  # It holds only hints that a row is due, so it keeps nothing on disk.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --appendonly, "no"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    logging: *logging

  # `docker compose --profile tls up -d` adds this proxy, which gets a certificate for SPANBOARD_URL.
  proxy:
    image: caddy:2-alpine
    profiles: [tls]
    restart: unless-stopped
    environment:
      SPANBOARD_URL: ${SPANBOARD_URL:-http://127.0.0.1:8000}
      TRUSTED_PROXIES: ${TRUSTED_PROXIES:-}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro,z
      - certificates:/data
    depends_on: [web]
    logging: *logging

volumes:
  data:
  postgres:
  certificates:
