# varstack on PostgreSQL. There is no built-in password or key: docs/operating.md says how to make them.
name: varstack

services:
  varstack:
    build: .
    # Any other setting in .env reaches the service too, such as VARSTACK_PUBLIC_URL or https_proxy.
    env_file:
      - path: .env
        required: false
    environment:
      VARSTACK_DATABASE_URL: postgresql://varstack@postgres:5432/varstack
      # Apart from the URL, so that a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 32}
      VARSTACK_KEYS: ${VARSTACK_KEYS:?set it to the output of openssl rand -base64 32}
      VARSTACK_ADMIN_TOKEN: ${VARSTACK_ADMIN_TOKEN:?set it to the output of openssl rand -hex 32}
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8080/readyz', timeout=4)"]
      interval: 10s
      timeout: 5s
      start_period: 30s
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 35s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: varstack
      POSTGRES_DB: varstack
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 32}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, varstack]
      interval: 5s
      timeout: 5s
      retries: 12
    restart: unless-stopped

volumes:
  postgres:
