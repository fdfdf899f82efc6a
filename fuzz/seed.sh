#!/usr/bin/env bash
# Writes a valid sample of each format into fuzz/corpus/<target>. Needs openssl and keytool.
# Derivations take one iteration, because fuzzing builds refuse more than a few.
set -euo pipefail

corpus=$(cd "$(dirname "$0")" && pwd)/corpus
mkdir -p "$corpus"/{pem,der,jks}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
password=pass:changeit

ec=(-newkey ec -pkeyopt ec_paramgen_curve:P-256)
openssl req -x509 "${ec[@]}" -nodes -keyout ca.key -out ca.crt -subj /CN=ca -days 3650

identity() {
    local name=$1
    shift
    openssl req -x509 "$@" -nodes -keyout "$name.key" -out "$name.crt" -subj "/O=a+OU=b/CN=$name" \
        -CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:localhost,IP:::1
    cat "$name.key" "$name.crt" ca.crt >"$corpus/pem/$name"
    {
        openssl pkey -in "$name.key" -outform DER
        openssl x509 -in "$name.crt" -outform DER
    } >"$corpus/der/$name"
}
identity ec "${ec[@]}"
identity rsa -newkey rsa:2048
identity ed25519 -newkey ed25519
identity brainpool -newkey ec -pkeyopt ec_paramgen_curve:brainpoolP256r1
openssl dsaparam -out dsa.parameters 1024
identity dsa -newkey dsa:dsa.parameters

legacy=(-provider default -provider legacy)
encrypted_key() {
    local name=$1
    shift
    openssl pkcs8 -topk8 -in ec.key -passout $password "${legacy[@]}" "$@" |
        cat - ec.crt >"$corpus/pem/$name"
    openssl pkcs8 -topk8 -in ec.key -passout $password "${legacy[@]}" "$@" -outform DER \
        -out "$corpus/der/$name"
}
for cipher in aes128 des3 rc2 camellia128 aria128; do
    encrypted_key "$cipher" -iter 1 -v2 "$cipher"
done
for scheme in PBE-MD5-DES PBE-SHA1-RC4-128 PBE-SHA1-3DES; do
    encrypted_key "$scheme" -v1 "$scheme" -iter 1
done
encrypted_key scrypt -scrypt -scrypt_N 2 -scrypt_r 1 -scrypt_p 1
openssl pkey -in ec.key -traditional -aes128 -passout $password | cat - ec.crt >"$corpus/pem/headers"
openssl x509 -in ca.crt -trustout -addtrust serverAuth -addreject emailProtection \
    -out "$corpus/pem/trusted"
openssl req -new -key ec.key -subj /CN=request -out "$corpus/pem/request"
{ echo '# a comment' && sed 's/^/  /; s/$/\r/' ca.crt; } | iconv -t UTF-16 >"$corpus/pem/utf16"

printf '%s\n' '[ca]' 'default_ca = ca' 'database = index' 'crlnumber = number' \
    'default_md = sha256' 'default_crl_days = 3650' 'crl_extensions = list' \
    '[list]' 'authorityKeyIdentifier = keyid' 'issuingDistributionPoint = onlyuser:TRUE' >ca.cnf
touch index
echo 01 >number
ca=(openssl ca -config ca.cnf -cert ca.crt -keyfile ca.key)
"${ca[@]}" -revoke ec.crt
"${ca[@]}" -gencrl -out ca.crl
cat ec.key ec.crt ca.crt ca.crl >"$corpus/pem/list"
openssl crl2pkcs7 -in ca.crl -certfile ca.crt -out "$corpus/pem/pkcs7"
openssl crl2pkcs7 -in ca.crl -certfile ca.crt -outform DER -out "$corpus/der/pkcs7"

pkcs12() {
    local name=$1
    shift
    openssl pkcs12 -export -inkey ec.key -in ec.crt -certfile ca.crt -name key -iter 1 \
        -passout $password -out "$corpus/der/$name.p12" "$@"
}
pkcs12 default
pkcs12 legacy -legacy
pkcs12 plain -keypbe NONE -certpbe NONE

keytool() { command keytool -J-XX:TieredStopAtLevel=1 -noprompt "$@"; }
rm -f "$corpus/jks/store" "$corpus/der/marked.p12"
keytool -importkeystore -srckeystore "$corpus/der/default.p12" -srcstorepass changeit \
    -destkeystore "$corpus/jks/store" -deststoretype JKS -deststorepass changeit
keytool -importcert -file ca.crt -alias ca -keystore "$corpus/jks/store" -storepass changeit
keytool -importcert -file ca.crt -alias ca -keystore "$corpus/der/marked.p12" -storepass changeit \
    -J-Dkeystore.pkcs12.certProtectionAlgorithm=NONE -J-Dkeystore.pkcs12.macIterationCount=1
