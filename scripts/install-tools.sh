#!/usr/bin/env bash
# Installs what the test suites need, once, and prints the folders to put on PATH:
#   export PATH=$(scripts/install-tools.sh):$PATH
# Needs npm and micromamba. Debian's packages are installed only as root; otherwise the missing ones are named.
set -euo pipefail
home=${XDG_CACHE_HOME:-$HOME/.cache}/kube-ts-tools
deno=$home/deno/node_modules/.bin

[[ $("$deno/deno" --version 2>/dev/null) == "deno 2.9.6 "* ]] || npm install --silent --prefix "$home/deno" deno@2.9.6 >&2
[[ -x $home/k8s/bin/kube-apiserver ]] || micromamba create -y -q -p "$home/k8s" -c conda-forge \
  kubernetes-server=1.34.3 kubernetes-node=1.34.3 kubernetes-client=1.34.3 etcd >&2
[[ -x $home/consumers/bin/coredns ]] || micromamba create -y -q -p "$home/consumers" -c conda-forge \
  coredns=1.8.4 kubernetes-helm=4.2.0 k9s=0.50.18 >&2
[[ -x $home/stern/bin/stern ]] || micromamba create -y -q -p "$home/stern" -c conda-forge stern=1.34.0 >&2
[[ -x $home/actionlint/bin/actionlint ]] || micromamba create -y -q -p "$home/actionlint" -c conda-forge \
  actionlint=1.7.12 shellcheck=0.11.0 >&2

if [[ -f /etc/debian_version ]]; then
  missing=()
  packages=(iproute2 iptables nftables conntrack openssl containerd runc busybox-static containernetworking-plugins
    qemu-utils chromium tmux microsocks tinyproxy-bin)
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]} > 0 && EUID == 0)); then
    apt-get update -qq >&2
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  elif ((${#missing[@]} > 0)); then
    echo "install-tools.sh: test:e2e also needs: sudo apt-get install ${missing[*]}" >&2
  fi
fi

echo "$deno:$home/k8s/bin:$home/consumers/bin:$home/stern/bin:$home/actionlint/bin"
