name: elgraph

services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in docker/.env, to 8 or more letters and digits}
      NEO4J_server_bolt_advertised__address: 127.0.0.1:7687
      NEO4J_server_http_advertised__address: 127.0.0.1:7474
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2G}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-1G}
      NEO4J_db_tx__log_rotation_retention__policy: 100M size
      # By default Neo4j reports usage, and its Browser loads third-party scripts.
      # A newer image than 5.26 needs three more settings: see docs/docker.md.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none';
        object-src 'none'; frame-ancestors 'none'; connect-src 'self' ws://127.0.0.1:7687 http://127.0.0.1:7687
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j-data:/data
      - neo4j-logs:/logs
    healthcheck:
      # HTTP comes up after Bolt, and asking it puts no password in a process's arguments.
      test: [CMD, wget, --quiet, --no-proxy, --output-document=/dev/null, "http://127.0.0.1:7474/"]
      interval: 5s
      timeout: 5s
      start_period: 120s
    restart: unless-stopped

  elgraph:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      ELGRAPH_ALLOWED_HOSTS: ${ELGRAPH_ALLOWED_HOSTS:-elgraph}
      ELGRAPH_TOKEN: ${ELGRAPH_TOKEN:-}
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in docker/.env, to 8 or more letters and digits}
    ports:
      - 127.0.0.1:${ELGRAPH_PORT:-8000}:8000
    volumes:
      - elgraph-data:/data
    depends_on:
      neo4j:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  elgraph-data:
  neo4j-data:
  neo4j-logs:
