FROM python:3.13-slim AS build
WORKDIR /source
RUN python -m venv /opt/varstack
COPY requirements.txt .
RUN /opt/varstack/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN /opt/varstack/bin/pip install --no-cache-dir --no-deps .

FROM python:3.13-slim
RUN useradd --system --uid 10001 --no-create-home varstack \
    && install --directory --owner varstack --mode 0700 /data
COPY --from=build /opt/varstack /opt/varstack
ENV PATH=/opt/varstack/bin:$PATH VARSTACK_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8080/readyz', timeout=4)"]
CMD ["varstack", "serve", "--bind", "0.0.0.0:8080"]
