# From the root of a clone, with A2A_TOKEN, ERRAND_ENCRYPTION_KEY and POSTGRES_PASSWORD set:
# docker compose -f deploy/compose.yaml up --build
x-replica: &replica
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    ERRAND_STORE: postgres://errand@postgres/errand
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
    A2A_TOKEN: ${A2A_TOKEN:?}
    ERRAND_ENCRYPTION_KEY: ${ERRAND_ENCRYPTION_KEY:?}
    PUBLIC_URL: http://localhost:8080
    GRPC_PORT: "off"
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 20s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [data:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, errand]
      interval: 2s
      retries: 30
    restart: unless-stopped

  errand-1: *replica
  errand-2: *replica
  errand-3: *replica

  nginx:
    image: nginx:stable
    volumes: [./nginx.conf:/etc/nginx/nginx.conf:ro]
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [errand-1, errand-2, errand-3]
    restart: unless-stopped

volumes:
  data:
