#!/usr/bin/env bash
# usage: run.sh [DENO TEST ARG...]      (as root)
# The node dashboard in headless Chromium, against a real API server and kubelet.
#   options: CHROMIUM names the browser; SCREENSHOTS names a folder to save pictures of the page in
set -euo pipefail
cd "$(dirname "$0")/../../.."
command -v "${CHROMIUM:-chromium}" >/dev/null || { echo "run.sh: ${CHROMIUM:-chromium} is not installed" >&2; exit 1; }
deno check --quiet tests/e2e/dashboard/*.ts examples/node_dashboard/main.ts
exec bash scripts/with-cluster.sh deno test --cached-only --allow-net=127.0.0.1 --allow-read --allow-write --allow-env \
  --allow-sys --allow-run "$@" tests/e2e/dashboard
