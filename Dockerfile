FROM python:3.14-slim AS build
WORKDIR /source
RUN python -m venv /opt/gw
COPY requirements.txt ./
RUN /opt/gw/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/gw/bin/pip install --no-cache-dir --no-deps .

FROM python:3.14-slim
RUN useradd --uid 1000 --create-home gw && install -d -o gw -m 700 /work /var/cache/gw
COPY --from=build /opt/gw /opt/gw
ENV PATH=/opt/gw/bin:$PATH GW_HOME=/work NUMBA_CACHE_DIR=/var/cache/gw PYTHONUNBUFFERED=1
USER 1000
# On another kind of processor the server compiles again as it starts.
RUN python -m gw_app.warmup
VOLUME /work
EXPOSE 8050
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; assert r.urlopen('http://127.0.0.1:8050/health', timeout=5).read() == b'OK'"]
CMD ["gunicorn", "--bind=0.0.0.0:8050", "--workers=1", "--threads=16", "--timeout=120", "--graceful-timeout=8", "gw_app.web.server:lab_app()"]
