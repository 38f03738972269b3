# From the repository's root: docker build -f deploy/Dockerfile -t brevi .

FROM node:22-bookworm-slim AS dashboard
WORKDIR /source/web
COPY web/package.json web/package-lock.json ./
RUN npm ci --include=dev
COPY web ./
RUN npm run build -- --emptyOutDir --outDir /dashboard

FROM rust:1.95-bookworm AS binary
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
COPY bench bench
COPY --from=dashboard /dashboard /dashboard
RUN BREVI_DASHBOARD=/dashboard cargo build --release --locked --package brevi

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin brevi \
    && install --directory --mode 700 --owner brevi --group brevi /var/lib/brevi
COPY --from=binary /source/target/release/brevi /usr/local/bin/brevi
USER 10001
ENV BREVI_LISTEN=0.0.0.0:3000 BREVI_DATA_DIR=/var/lib/brevi
VOLUME /var/lib/brevi
EXPOSE 3000
ENTRYPOINT ["brevi"]
CMD ["serve"]
