#!/usr/bin/env bash
# Regenerates report.png, the page of a diagnosis of examples/visitors. It needs Chromium.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go run ./cmd/hone diagnose -C examples/visitors -bench 'Greet$' -seconds 5 -report "$work/report.html"

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync)
flags+=('--host-resolver-rules=MAP * ~NOTFOUND')
[ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
chromium "${flags[@]}" --user-data-dir="$work/profile" --hide-scrollbars --window-size=1200,1000 \
	--screenshot=docs/images/report.png "file://$work/report.html"
