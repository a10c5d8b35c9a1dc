# One image for every role. `npm run image` stages the two folders, so building needs no network.
ARG BASE=node:24-bookworm-slim
FROM $BASE

COPY postgres /opt/postgres
COPY dependencies /opt/damson
COPY program /opt/damson

ENV DAMSON_PG_BINDIR=/opt/postgres/bin \
    PATH=/opt/damson/bin:/opt/postgres/bin:$PATH \
    NODE_ENV=production
LABEL org.opencontainers.image.title=damson org.opencontainers.image.licenses=Apache-2.0

USER 1000:1000
WORKDIR /home/node
EXPOSE 5432 7100 9187
ENTRYPOINT ["damson"]
CMD ["--help"]
