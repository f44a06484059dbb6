# POSTGRES_PASSWORD=... docker compose up --detach --wait
# export SENSES_DATABASE_URL=postgresql://senses:...@127.0.0.1:5432/senses
services:
  postgres:
    image: pgvector/pgvector:0.8.6-pg18
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB, -c, work_mem=32MB, -c, random_page_cost=1.1]
    environment:
      POSTGRES_USER: senses
      POSTGRES_DB: senses
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a password of your own}
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - data:/var/lib/postgresql
    # A parallel HNSW build keeps its graph, up to the 1 GB that we give it, in shared memory.
    shm_size: 2gb
    healthcheck:
      # Over TCP: the image's first, temporary server answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, senses, --dbname, senses]
      interval: 2s
      timeout: 3s
      retries: 30
    restart: unless-stopped

volumes:
  data:
