#!/usr/bin/env bash
# The Azure provider's node cache, config secret and events against a real kube-apiserver; certificates from openssl.
set -euo pipefail
cd "$(dirname "$0")/../../.."
exec bash scripts/isolated.sh deno test --allow-net=127.0.0.1,localhost,[::1] \
  --allow-read --allow-write --allow-env --allow-sys --allow-run tests/e2e/azure_nodes
