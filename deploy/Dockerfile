# From the repository's root: docker build -f deploy/Dockerfile -t forebay:0.1.0 .
FROM python:3.11.14-slim-bookworm@sha256:65a93d69fa75478d554f4ad27c85c1e69fa184956261b4301ebaf6dbb0a3543d AS base


FROM base AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY shared shared
COPY services services
COPY cli cli
RUN pip install --no-cache-dir -c constraints.txt hatchling \
    && python -m hatchling build -t wheel -d /wheel \
    && python -m venv /opt/forebay \
    && /opt/forebay/bin/pip install --no-cache-dir -c constraints.txt "$(echo /wheel/*.whl)[all]"


FROM base
# Firebird's engine and mdbtools read those databases' files. tini reaps importers' orphans.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        firebird3.0-server-core libfbclient2 mdbtools tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --home-dir /tmp forebay \
    && install -d -o forebay -g forebay /srv/forebay
COPY --from=build /opt/forebay /opt/forebay
# HOME is for a user id that has no name.
ENV PATH=/opt/forebay/bin:$PATH \
    HOME=/tmp \
    FOREBAY_HOME=/srv/forebay \
    FOREBAY_HOST=0.0.0.0 \
    FOREBAY_PORT=8000 \
    FOREBAY_PROBE_HOST=0.0.0.0 \
    FOREBAY_PROBE_PORT=8000
USER 1000:1000
EXPOSE 8000
ENTRYPOINT ["tini", "--"]
CMD ["forebay", "run"]
