#!/usr/bin/env bash
# usage: isolated.sh COMMAND [ARG...]      (as root)
# Runs COMMAND in a network namespace that has only loopback. Whatever it starts ends with it.
set -euo pipefail
export KUBE_TS_ISOLATED=1
exec unshare --net --pid --kill-child --mount-proc bash -c 'ip link set lo up && "$@"; exit $?' isolated "$@"
