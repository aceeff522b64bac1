# Any image of the Debian family that has Python 3.11 or newer, with venv.
ARG BASE=docker.io/library/python:3.11-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.13.15
ENV PATH=$PATH:/opt/uv/bin UV_SYSTEM_CERTS=1
ENV UV_PROJECT_ENVIRONMENT=/opt/spanboard UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies come first, so that a change of code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --all-extras --no-install-project
COPY . .
RUN uv sync --frozen --no-default-groups --all-extras --no-editable

FROM ${BASE}
# For Chinese, Japanese and Korean names in figures.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei && rm -r /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home spanboard && install -d -m 700 -o spanboard -g spanboard /data
COPY --from=build /opt/spanboard /opt/spanboard
ENV PATH=/opt/spanboard/bin:$PATH PYTHONUNBUFFERED=1 SPANBOARD_DATA_DIR=/data
USER 10001
WORKDIR /home/spanboard
EXPOSE 8000
CMD ["spanboard", "serve", "--host", "0.0.0.0"]
