# Build from the repository's root: docker build -f docker/Dockerfile -t elgraph .
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir "uv>=0.14" && python -m venv /opt/elgraph
WORKDIR /source
# Dependencies come first, so that a change to the code does not fetch them again.
COPY pyproject.toml README.md ./
ENV VIRTUAL_ENV=/opt/elgraph UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN uv pip install --torch-backend cpu -r pyproject.toml --extra documents
COPY src src
RUN uv pip install --no-deps .

FROM python:3.13-slim
RUN useradd --create-home --uid 10001 elgraph && install -d -o elgraph -g elgraph /data
COPY --from=build /opt/elgraph /opt/elgraph
ENV PATH=/opt/elgraph/bin:$PATH ELGRAPH_HOME=/data/home XDG_CACHE_HOME=/data/cache
# Published ports do not arrive on loopback, so host names are checked only if one is given.
ENV ELGRAPH_ALLOWED_HOSTS=elgraph
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["elgraph"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
