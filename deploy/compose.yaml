# From the repository's root, with your settings and a POSTGRES_PASSWORD in .env:
#   docker compose --env-file .env -f deploy/compose.yaml up -d
name: taskcard

services:
  taskcard:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: taskcard
    env_file: ../.env
    environment:
      TASKCARD_HOST: 0.0.0.0
      TASKCARD_PORT: "8321"
      TASKCARD_DATABASE_URL: postgresql://taskcard@postgres/taskcard
      # Outside the URL, the password may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ports:
      - 127.0.0.1:8321:8321
    volumes:
      - data:/data  # for taskcard.toml and Matrix's keys
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 15s
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: taskcard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets a new database up answers on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, taskcard]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
  postgres:
