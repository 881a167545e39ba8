# From the repository's root: docker build -f services/tcpwatch/deploy/Dockerfile -t tcpwatch services
# To see every socket of the host:
#   docker run --network host --pid host --cap-drop ALL --cap-add SYS_ADMIN --cap-add SYS_PTRACE --security-opt apparmor=unconfined tcpwatch
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY internal internal
COPY tcpwatch tcpwatch
RUN CGO_ENABLED=0 go build -trimpath -o /out/tcpwatch ./tcpwatch

FROM gcr.io/distroless/static-debian12:nonroot
# A container's added capabilities reach no user but root.
# hadolint ignore=DL3002
USER 0
COPY --from=build /out/tcpwatch /usr/local/bin/tcpwatch
ENTRYPOINT ["/usr/local/bin/tcpwatch"]
