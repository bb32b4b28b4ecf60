#!/usr/bin/env bash
# Writes the certificates and keys of this folder. They guard nothing: only loopback tests trust them.
set -euo pipefail
out=$(dirname "$(readlink -f "$0")")
cd "$(mktemp -d)"; trap 'rm -r "$PWD"' EXIT; touch index
printf '%s\n' '[ca]' default_ca=own '[own]' database=index new_certs_dir=. rand_serial=yes default_md=sha256 \
  policy=any '[any]' commonName=supplied >ca.cnf

# cert NAME SUBJECT ISSUER LAST_YEAR EXTENSION...
cert() {
  openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$1.key" -out csr -subj "/CN=$2"
  local issuer=(-cert "$3.crt"); [[ $1 != "$3" ]] || issuer=(-selfsign)
  openssl ca -batch -notext -config ca.cnf "${issuer[@]}" -keyfile "$3.key" -in csr -out "$1.crt" \
    -startdate 20200101000000Z -enddate "${4}1231000000Z" -extfile <(printf '%s\n' "${@:5}")
} 2>/dev/null
for name in ca other-ca; do cert $name $name $name 2120 basicConstraints=critical,CA:TRUE keyUsage=keyCertSign; done
cert named node1 ca 2120 extendedKeyUsage=serverAuth subjectAltName=DNS:node1 # As a stock kubelet's: the name only.
cert loopback loopback ca 2120 extendedKeyUsage=serverAuth subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1
cert expired expired ca 2020 extendedKeyUsage=serverAuth subjectAltName=IP:127.0.0.1
cert common-name common-name common-name 2120 extendedKeyUsage=serverAuth # Self-signed, with no subjectAltName.
cert client admin ca 2120 extendedKeyUsage=clientAuth
rm ca.key other-ca.key; cp ./*.crt ./*.key "$out"
