# One image for every role, for amd64 and arm64. A build with no network can be handed each stage's /out instead, as
# image/build.js can: `--build-context postgres=FOLDER`, and so on.
ARG BASE=node:24-bookworm-slim

FROM mambaorg/micromamba:2 AS postgres
USER root
# Further packages of conda-forge, such as "pgvector postgis".
ARG EXTENSIONS=
COPY image/stage /stage
RUN /stage postgres /out

FROM $BASE AS locales
RUN apt-get update && apt-get install --yes --no-install-recommends locales
COPY image/stage /stage
RUN /stage locales /out

FROM $BASE AS dependencies
WORKDIR /source
COPY image/stage package.json package-lock.json ./
RUN ./stage dependencies /out

FROM $BASE AS program
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/build.js --noCheck && image/stage program /out

FROM $BASE
COPY --from=postgres /out /opt/postgres
COPY --from=locales /out /usr/lib/locale
COPY --from=dependencies /out /opt/damson
COPY --from=program /out /opt/damson

ENV DAMSON_PG_BINDIR=/opt/postgres/bin \
    PATH=/opt/damson/bin:/opt/postgres/bin:$PATH \
    NODE_ENV=production \
    MALLOC_ARENA_MAX=4
LABEL org.opencontainers.image.title=damson org.opencontainers.image.licenses=Apache-2.0

USER 1000:1000
WORKDIR /home/node
EXPOSE 5432 7100 9187
ENTRYPOINT ["damson"]
CMD ["--help"]
