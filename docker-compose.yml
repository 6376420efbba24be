# POSTGRES_PASSWORD=$(openssl rand -hex 24) in .env, then: docker compose up --build
# The admin key:                                           docker compose exec api cat /data/admin.key

x-cartera: &cartera
  build: .
  image: cartera
  init: true
  restart: unless-stopped
  environment:
    CARTERA_DATABASE_URL: postgresql://cartera@postgres/cartera
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    CARTERA_ADMIN_KEY: ${CARTERA_ADMIN_KEY:-}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  api:
    <<: *cartera
    command: [serve, --host, 0.0.0.0, --no-jobs]
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *cartera
    command: [worker]
    healthcheck:
      disable: true

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cartera
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cartera]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
