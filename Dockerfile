FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package ack-batch \
    && release/rootfs.sh target/release/ack-batch /etc/ssl/certs/ca-certificates.crt /rootfs

# `--build-context rootfs=DIR` stands in for both stages so far, and then nothing is pulled or run.
FROM scratch AS rootfs
COPY --from=build /rootfs /

FROM scratch
ARG VERSION="" REVISION="" SOURCE=""
LABEL org.opencontainers.image.title="ack-batch" \
      org.opencontainers.image.description="Adopts and manages AWS Batch from Kubernetes" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION" \
      org.opencontainers.image.source="$SOURCE"
COPY --from=rootfs / /
ENV PATH=/usr/local/bin HOME=/home/nonroot
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/ack-batch"]
CMD ["controller"]
