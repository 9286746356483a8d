# Adds a Dask cluster, which reads the Parquet that is too large for memory:
#   LAB_FILES=/path/to/files docker compose -f compose.yaml -f compose.cluster.yaml up -d --scale worker=4
# Whoever reaches a scheduler can run any code on it, so its network is internal and no port is published.
x-member: &member
  build: .
  restart: unless-stopped
  networks: [cluster]
  healthcheck:
    disable: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  gaussian-windows:
    depends_on: [scheduler]
    networks: [default, cluster]
    environment:
      GW_DATA: /data
      GW_SCHEDULER: tcp://scheduler:8786
    volumes:
      - &files ${LAB_FILES:?Set LAB_FILES to the folder of tables}:/data:ro

  scheduler:
    <<: *member
    command: ["dask", "scheduler", "--no-dashboard"]

  worker:
    <<: *member
    command: ["dask", "worker", "tcp://scheduler:8786", "--no-dashboard"]
    volumes:
      - *files
      - work:/work:ro

networks:
  cluster:
    internal: true
