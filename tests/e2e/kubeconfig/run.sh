#!/usr/bin/env bash
# usage: run.sh      (as root)
# Kubeconfigs, judged by kubectl against a real kube-apiserver, microsocks and tinyproxy; then silent sessions with
# a real node.
set -euo pipefail
cd "$(dirname "$0")/../../.."
for program in kubectl microsocks tinyproxy; do
  command -v $program >/dev/null || { echo "run.sh: $program is not installed" >&2; exit 1; }
done
deno check --quiet tests/e2e/kubeconfig/*.ts
status=0
permissions=(--allow-read --allow-write --allow-env --allow-sys --allow-run)
# Proxy variables do not apply to loopback, so the namespace gets one more address, from a range kept for examples.
scripts/isolated.sh bash -c 'ip address add 192.0.2.10/32 dev lo && exec "$@"' forms \
  deno test --cached-only '--allow-net=127.0.0.1,127.0.0.4,localhost,[::1]' "${permissions[@]}" tests/e2e/kubeconfig/forms_test.ts ||
  status=1
bash scripts/with-cluster.sh deno test --cached-only --allow-net=127.0.0.1 "${permissions[@]}" \
  tests/e2e/kubeconfig/idle_test.ts || status=1
exit $status
