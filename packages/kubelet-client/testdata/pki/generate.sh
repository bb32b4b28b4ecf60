#!/usr/bin/env bash
# Writes the certificates and keys of this folder. They guard nothing: only loopback tests trust them.
set -euo pipefail
cd "$(dirname "$0")"
cert() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 36500 -config /dev/null \
  -keyout "$1.key" -out "$1.crt" -subj "/CN=$2" "${@:3}" 2>/dev/null; }
authority() { cert "$1" "$1" -addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign; }
leaf() { cert "$1" "$2" -CA ca.crt -CAkey ca.key -addext "extendedKeyUsage=$3" "${@:4}"; }
authority ca
authority other-ca
leaf named node1 serverAuth -addext subjectAltName=DNS:node1 # As a stock kubelet's: the name only.
leaf loopback loopback serverAuth -addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1
leaf client admin clientAuth
rm ca.key other-ca.key
