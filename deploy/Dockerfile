# From the repository's root: docker build -f deploy/Dockerfile -t taskcard .
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir "uv>=0.13,<0.14"
ENV UV_PROJECT_ENVIRONMENT=/opt/taskcard UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy
WORKDIR /source
# The dependencies first, so that a change of the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --all-extras --no-install-project
COPY README.md ./
COPY core core
COPY adapters adapters
RUN uv sync --locked --no-dev --all-extras --no-editable

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --create-home --home-dir /data taskcard
COPY --from=build /opt/taskcard /opt/taskcard
ENV PATH=/opt/taskcard/bin:$PATH XDG_DATA_HOME=/data TASKCARD_HOST=0.0.0.0
# The web chat belongs behind HTTPS, so it is off until you add `web`.
ENV TASKCARD_ENDPOINTS=mcp,metrics
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8321
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import os, urllib.request as web; web.urlopen(f\"http://127.0.0.1:{os.environ.get('TASKCARD_PORT') or 8321}/healthz\")"]
ENTRYPOINT ["taskcard"]
CMD ["serve"]
