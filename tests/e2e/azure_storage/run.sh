#!/usr/bin/env bash
# Blob disks against Azurite, Microsoft's storage emulator, read back by qemu-img. Needs root, npm and qemu-utils.
set -euo pipefail
cd "$(dirname "$0")/../../.."
version=3.37.0
tools="${XDG_CACHE_HOME:-$HOME/.cache}/kube-ts-tools/azurite"
if ! grep -qs "\"version\": \"$version\"" "$tools/node_modules/azurite/package.json"; then
  mkdir -p "$tools"
  npm install --prefix "$tools" --silent --no-audit --no-fund --ignore-scripts --save-exact "azurite@$version"
fi
export AZURITE_BLOB="$tools/node_modules/.bin/azurite-blob"
exec scripts/isolated.sh deno test --allow-net=127.0.0.1 --allow-read --allow-write --allow-env --allow-sys --allow-run \
  tests/e2e/azure_storage
