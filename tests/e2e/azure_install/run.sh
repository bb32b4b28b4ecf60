#!/usr/bin/env bash
# The Helm chart on a real kube-apiserver, with its pods run as processes from what the Dockerfile's commands build.
set -euo pipefail
cd "$(dirname "$0")/../../.."
IMAGE_DIR=$(mktemp -d)
export IMAGE_DIR
trap 'rm -rf "$IMAGE_DIR"' EXIT
# Like a real build, this step needs the npm registry. All that follows has no network.
deno run --quiet --allow-read --allow-write --allow-env --allow-run tests/e2e/azure_install/image.ts
scripts/isolated.sh deno test '--allow-net=127.0.0.1,localhost,[::1]' \
  --allow-read --allow-write --allow-env --allow-sys --allow-run tests/e2e/azure_install "$@"
