#!/usr/bin/env bash
# The Service proxy in front of a real pod. The cluster's namespace has no route out.
exec bash scripts/with-cluster.sh deno test --allow-net=127.0.0.1,localhost \
  --allow-read --allow-write --allow-env --allow-sys --allow-run tests/e2e/service_proxy
