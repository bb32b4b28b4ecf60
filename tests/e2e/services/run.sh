#!/usr/bin/env bash
# The Service API against real kubectl, client-node, etcd and kube-apiserver.
exec scripts/isolated.sh deno test --unstable-kv --allow-net=127.0.0.1,localhost,[::1] \
  --allow-read --allow-write --allow-env --allow-sys --allow-run tests/e2e/services
