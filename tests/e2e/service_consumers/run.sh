#!/usr/bin/env bash
# Real kube-proxy, CoreDNS, Helm and k9s against `serve`. kube-proxy's rules stay in the namespace, which has no route
# out. The other addresses are the namespace's own: two stand-ins for pods, and a cluster IP.
exec scripts/isolated.sh deno test --allow-net=127.0.0.1,localhost,192.0.2.11,192.0.2.12,10.96.0.50 \
  --allow-read --allow-write --allow-env --allow-sys --allow-run "${@:-tests/e2e/service_consumers}"
