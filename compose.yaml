services:
  gaussian-windows:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:8050:8050" # plain HTTP never leaves this machine
    environment:
      GW_MEMORY_GB: ${GW_MEMORY_GB:-}
      GW_QUOTA_GB: ${GW_QUOTA_GB:-}
      GW_URL_PREFIX: ${GW_URL_PREFIX:-}
      GW_BEHIND_PROXY: "1"
      GW_URL: https://${GW_HOST:-localhost}:${GW_TLS_PORT:-8443}
      # GW_DATA: /data
    volumes:
      - work:/work
      # - /path/to/the/labs/files:/data:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  proxy:
    image: caddy:2.11
    restart: unless-stopped
    depends_on: [gaussian-windows]
    ports:
      - "${GW_ADDRESS:-0.0.0.0}:${GW_TLS_PORT:-8443}:8443"
    environment:
      GW_HOST: ${GW_HOST:-localhost}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE] # the image's binary carries it, and does not start without
    security_opt: ["no-new-privileges:true"]

volumes:
  work:
  certificates:
