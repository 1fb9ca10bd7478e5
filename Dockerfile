FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package ack-batch

# The same Debian release as above, with only glibc and CA certificates: no shell, no package manager.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/ack-batch /usr/local/bin/ack-batch
COPY LICENSE /usr/share/doc/ack-batch/LICENSE
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/ack-batch"]
CMD ["controller"]
