# First, once:
#   for name in POSTGRES_PASSWORD CARTERA_ADMIN_KEY S3_SECRET_KEY; do
#     echo "$name=$(openssl rand -hex 24)"
#   done > .env
#
# One server and one worker, on port 8000:
#   docker compose up --build
# The profile "cluster", two of each with no folder in common, on ports 8001 and 8002:
#   docker compose up --build cluster-api cluster-worker

x-cartera: &cartera
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

x-api: &api
  command: [serve, --host, 0.0.0.0, --no-jobs]

x-worker: &worker
  command: [worker]
  healthcheck:
    disable: true

x-secrets: &secrets
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
  CARTERA_ADMIN_KEY: ${CARTERA_ADMIN_KEY:-}

x-s3-key: &s3-key
  AWS_ACCESS_KEY_ID: cartera
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-}

x-single: &single
  environment:
    <<: *secrets
    CARTERA_DATABASE_URL: postgresql://cartera@postgres/cartera
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy

x-cluster: &cluster
  profiles: [cluster]
  deploy:
    replicas: 2
  environment:
    <<: [*secrets, *s3-key]
    CARTERA_DATABASE_URL: postgresql://cartera@cluster-postgres/cartera
    CARTERA_STORAGE_URL: s3://cartera/files?endpoint_override=cluster-s3:8333&scheme=http&region=us-east-1
    AWS_EC2_METADATA_DISABLED: "true"
  depends_on:
    cluster-postgres:
      condition: service_healthy
    cluster-s3:
      condition: service_healthy

x-postgres: &postgres
  image: postgres:17
  restart: unless-stopped
  environment:
    POSTGRES_USER: cartera
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
  healthcheck:
    test: [CMD, pg_isready, --host=127.0.0.1, --username=cartera]
    interval: 2s
    retries: 30

services:
  api:
    <<: [*cartera, *api, *single]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: [*cartera, *worker, *single]

  postgres:
    <<: *postgres
    volumes:
      - postgres:/var/lib/postgresql/data

  cluster-api:
    <<: [*cartera, *api, *cluster]
    ports:
      - 127.0.0.1:8001-8002:8000

  cluster-worker:
    <<: [*cartera, *worker, *cluster]

  cluster-postgres:
    <<: *postgres
    profiles: [cluster]
    volumes:
      - cluster-postgres:/var/lib/postgresql/data

  cluster-s3:
    image: chrislusf/seaweedfs:4.18
    profiles: [cluster]
    restart: unless-stopped
    environment:
      <<: *s3-key
      CARTERA_ADMIN_KEY_IS_SET: ${CARTERA_ADMIN_KEY:+yes}
    # The secrets are demanded here, since Compose would demand them of the other services too.
    # Without one SeaweedFS lets anyone in. Its inner parts ask for none, so they stay on loopback.
    entrypoint: [sh, -c]
    command:
      - |
        : "$${AWS_SECRET_ACCESS_KEY:?Set S3_SECRET_KEY}" "$${CARTERA_ADMIN_KEY_IS_SET:?Set CARTERA_ADMIN_KEY}"
        exec weed server -dir=/data -ip=127.0.0.1 -master.telemetry=false \
          -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    volumes:
      - cluster-s3:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8333/status"]
      interval: 2s
      retries: 60

volumes:
  data:
  postgres:
  cluster-postgres:
  cluster-s3:
