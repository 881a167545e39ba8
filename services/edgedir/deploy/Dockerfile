# From the repository's root: docker build -f services/edgedir/deploy/Dockerfile -t edgedir services
# To run it: docker run -p 9091:9091 -v /path/to/certificates:/tls:ro -e EDGEDIR_REDIS=redis://host:6379 edgedir
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY internal internal
COPY edgedir edgedir
RUN CGO_ENABLED=0 go build -trimpath -o /out/edgedir ./edgedir

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/edgedir /usr/local/bin/edgedir
EXPOSE 9091
# A container's files do not last, so it keeps no state unless it is given -state and a volume.
ENTRYPOINT ["/usr/local/bin/edgedir", "-addr=:9091", "-state="]
CMD ["-tls-cert=/tls/tls.crt", "-tls-key=/tls/tls.key"]
