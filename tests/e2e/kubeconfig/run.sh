#!/usr/bin/env bash
# usage: run.sh      (as root)
# Kubeconfigs, judged by kubectl against a real kube-apiserver, microsocks and tinyproxy.
set -euo pipefail
cd "$(dirname "$0")/../../.."
deno check --quiet tests/e2e/kubeconfig/*.ts
permissions=(--allow-read --allow-write --allow-env --allow-sys --allow-run)
# Proxy variables do not apply to loopback, so the namespace gets one more address, from a range kept for examples.
scripts/isolated.sh bash -c 'ip address add 192.0.2.10/32 dev lo && exec "$@"' forms \
  deno test --cached-only '--allow-net=127.0.0.1,127.0.0.4,localhost,[::1]' "${permissions[@]}" tests/e2e/kubeconfig/forms_test.ts
