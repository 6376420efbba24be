FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/cartera UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /src
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM python:3.11-slim-bookworm
COPY --from=build /opt/cartera /opt/cartera
RUN useradd --system --create-home cartera \
    && install -d -o cartera -m 700 /data /var/cache/cartera
ENV PATH=/opt/cartera/bin:$PATH CARTERA_DATA_DIR=/data NUMBA_CACHE_DIR=/var/cache/cartera
USER cartera
# numba keys its cache by processor: on another kind, the worker compiles again when it starts.
RUN python -c "from cartera.app.fits.warm_up import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/ready')"]
ENTRYPOINT ["cartera"]
CMD ["serve", "--host", "0.0.0.0"]
