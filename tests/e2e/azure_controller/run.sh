#!/usr/bin/env bash
# The controller as a process, against a real kube-apiserver that enforces the shipped RBAC, and a simulated Azure.
set -euo pipefail
cd "$(dirname "$0")/../../.."
exec scripts/isolated.sh deno test --allow-net=127.0.0.1,localhost,[::1] \
  --allow-read --allow-write --allow-env --allow-sys --allow-run tests/e2e/azure_controller "$@"
