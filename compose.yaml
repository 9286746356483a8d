services:
  gaussian-windows:
    build: .
    restart: unless-stopped
    ports:
      - "${GW_ADDRESS:-0.0.0.0}:8050:8050"
    environment:
      GW_MEMORY_GB: ${GW_MEMORY_GB:-}
      GW_QUOTA_GB: ${GW_QUOTA_GB:-}
      GW_URL_PREFIX: ${GW_URL_PREFIX:-}
      GW_BEHIND_PROXY: ${GW_BEHIND_PROXY:-}
      # GW_DATA: /data
    volumes:
      - work:/work
      # - /path/to/the/labs/files:/data:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  work:
