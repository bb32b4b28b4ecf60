#!/usr/bin/env bash
# usage: container.sh FILES USER GROUP COMMAND [ARG...]      (as root, in a mount namespace of its own)
# Stands in for a container runtime. FILES/etc and FILES/run replace /etc and /run, and the image is read-only.
set -euo pipefail
files=$1 user=$2 group=$3
shift 3
mount --bind -o ro "$IMAGE_DIR" "$IMAGE_DIR"
mount --bind "$files/run" /run
# Deno may be installed in a folder that only root can enter.
touch /run/deno
mount --bind "$(deno eval 'console.log(Deno.execPath())')" /run/deno
cp /etc/hosts "$files/etc/"
mount --bind -o ro "$files/etc" /etc
cd "$IMAGE_DIR"
exec setpriv --reuid="$user" --regid="$group" --clear-groups --no-new-privs env HOME=/nonexistent PATH=/run "$@"
