#!/usr/bin/env bash
# usage: pki.sh DIR
# Writes the certificates that the forms use. A server's certificate NAME.crt is for the host NAME.test.
set -euo pipefail
cd "$1"
touch index
printf '%s\n' '[ca]' default_ca=own '[own]' database=index new_certs_dir=. rand_serial=yes default_md=sha256 \
  unique_subject=no policy=any '[any]' commonName=supplied organizationName=optional >ca.cnf

# cert NAME SUBJECT ISSUER LAST_YEAR [EXTENSION...]: with no extension it is of X.509 version 1.
cert() {
  [[ -f $1.key ]] || openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$1.key"
  openssl req -new -key "$1.key" -out csr -subj "$2"
  local options=(-cert "$3.crt")
  [[ $1 != "$3" ]] || options=(-selfsign)
  if (($# > 4)); then
    printf '%s\n' "${@:5}" >extensions
    options+=(-extfile extensions)
  fi
  openssl ca -batch -notext -config ca.cnf "${options[@]}" -keyfile "$3.key" -in csr -out "$1.crt" \
    -startdate 20200101000000Z -enddate "${4}1231000000Z"
}

authority=("basicConstraints=critical,CA:TRUE" "keyUsage=keyCertSign,digitalSignature")
cert ca /CN=ca ca 2120 "${authority[@]}"
cert other-ca /CN=other-ca other-ca 2120 "${authority[@]}"
cert intermediate /CN=intermediate ca 2120 "${authority[@]}"

server=extendedKeyUsage=serverAuth
cert signed /CN=signed ca 2120 $server subjectAltName=DNS:signed.test
cert expired /CN=expired ca 2020 $server subjectAltName=DNS:expired.test
cert wildcard /CN=wildcard ca 2120 $server 'subjectAltName=DNS:*.wildcard.test'
cert common-name /CN=common-name.test ca 2120 $server
cert client-only /CN=client-only ca 2120 extendedKeyUsage=clientAuth subjectAltName=DNS:client-only.test
cert own-ca /CN=own-ca own-ca 2120 "${authority[@]}" subjectAltName=DNS:own-ca.test
cert chained /CN=chained intermediate 2120 $server subjectAltName=DNS:chained.test
cat intermediate.crt >>chained.crt

client=extendedKeyUsage=clientAuth
openssl genrsa -traditional -out rsa.key 2048
openssl ecparam -name prime256v1 -genkey -out sec1.key
openssl genpkey -algorithm ED25519 -out ed25519.key
for name in rsa sec1 ed25519; do cert $name /CN=$name/O=admins ca 2120 $client; done
cert version1 /CN=version1/O=admins ca 2120
cert lapsed /CN=lapsed/O=admins ca 2020 $client
cert delegated /CN=delegated/O=admins intermediate 2120 $client
cat intermediate.crt >>delegated.crt
cat rsa.crt rsa.key >combined.pem
