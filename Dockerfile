# For those who have a container builder; `make image` needs none.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=0.0.0-dev
ARG REVISION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /holdpoint \
    -ldflags "-s -w -X github.com/prometheus/common/version.Version=$VERSION -X github.com/prometheus/common/version.Revision=$REVISION" \
    ./cmd/exporter
# A zip that arrives on standard input is kept in /tmp while it is read.
RUN mkdir /rootfs && mkdir -m 1777 /rootfs/tmp

FROM scratch
COPY --from=build /rootfs /
COPY --from=build /holdpoint /src/LICENSE /
# A number, or the kubelet cannot verify runAsNonRoot.
USER 65532:65532
EXPOSE 9762
ENTRYPOINT ["/holdpoint"]
CMD ["serve"]
