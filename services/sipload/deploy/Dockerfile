# From the repository's root: docker build -f services/sipload/deploy/Dockerfile -t sipload services
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY internal internal
COPY sipload sipload
RUN CGO_ENABLED=0 go build -trimpath -o /out/sipload ./sipload

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/sipload /usr/local/bin/sipload
# Mount scenarios here. Trace files are written here too.
WORKDIR /home/nonroot
ENTRYPOINT ["/usr/local/bin/sipload"]
