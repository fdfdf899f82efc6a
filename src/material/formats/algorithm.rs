//! The names of the algorithms that are not supported, for the messages that refuse them.

use super::unsupported;
use crate::error::Error;

#[rustfmt::skip]
const NAMES: &[(&str, &str)] = &[
    ("1.2.840.113549.2.2", "MD2"),
    ("1.2.840.113549.2.4", "MD4"),
    ("1.3.36.3.2.1", "RIPEMD-160"),
    ("1.0.10118.3.0.55", "Whirlpool"),
    ("2.5.8.3.101", "MDC2"),
    ("1.2.156.10197.1.401", "SM3"),
    ("2.16.840.1.101.3.4.2.11", "SHAKE128"),
    ("2.16.840.1.101.3.4.2.12", "SHAKE256"),
    ("1.3.6.1.4.1.1722.12.2", "BLAKE2"),
    ("1.2.643", "GOST"),

    ("1.3.6.1.4.1.3029.1", "Blowfish"),
    ("1.2.840.113533.7.66.10", "CAST5"),
    ("1.2.410.200004.1", "SEED"),
    ("1.3.6.1.4.1.188.7.1.1", "IDEA"),
    ("1.2.156.10197.1.104", "SM4"),
    ("1.2.840.113549.3.2", "RC2 with this key length"),
    ("1.2.840.113549.3.4", "RC4"),
    ("1.2.840.113549.3.8", "RC5"),
    ("1.2.840.113549.3.9", "RC5"),
    ("1.2.840.113549.1.9.16.3.18", "ChaCha20-Poly1305"),
    ("2.16.840.1.101.3.4.1.6", "AES-128-GCM"),
    ("2.16.840.1.101.3.4.1.26", "AES-192-GCM"),
    ("2.16.840.1.101.3.4.1.46", "AES-256-GCM"),
    ("2.16.840.1.101.3.4.1", "AES in another mode than CBC"),
    ("1.2.410.200046.1.1", "ARIA in another mode than CBC"),
    ("0.3.4401.5.3.1.9", "Camellia in another mode than CBC"),
    ("1.3.14.3.2.6", "DES-ECB"),
    ("1.3.14.3.2.8", "DES-OFB"),
    ("1.3.14.3.2.9", "DES-CFB"),
    ("1.3.14.3.2.17", "DES-EDE"),

    ("1.2.840.113549.1.5.1", "PBE with MD2 and DES"),
    ("1.2.840.113549.1.5.4", "PBE with MD2 and RC2"),
    ("1.3.6.1.4.1.42.2.17.1.1", "JKS key protection"),
    ("1.3.6.1.4.1.42.2.19.1", "PBE with MD5 and 3DES"),
    ("1.3.6.1.4.1.22554.1", "Bouncy Castle's PBE"),
    ("1.2.840.113549.1.7.3", "encrypted to a public key"),
    ("1.2.840.113549.1.9.22.2", "SDSI"),

    ("1.2.840.113549.1.1.2", "RSA with MD2"),
    ("1.2.840.113549.1.1.3", "RSA with MD4"),
    ("1.2.840.113549.1.1.4", "RSA with MD5"),
    ("1.2.840.113549.1.1.5", "RSA with SHA-1"),
    ("1.2.840.113549.1.1.10", "RSA-PSS"),
    ("1.2.840.113549.1.1", "RSA with SHA-2"),
    ("1.2.840.10045.4.1", "ECDSA with SHA-1"),
    ("1.2.840.10045.4.3", "ECDSA with SHA-2"),
    ("1.2.840.10040.4.3", "DSA with SHA-1"),
    ("2.16.840.1.101.3.4.3.1", "DSA with SHA-224"),
    ("2.16.840.1.101.3.4.3.2", "DSA with SHA-256"),
    ("2.16.840.1.101.3.4.3.9", "ECDSA with SHA3-224"),
    ("2.16.840.1.101.3.4.3.10", "ECDSA with SHA3-256"),
    ("2.16.840.1.101.3.4.3.11", "ECDSA with SHA3-384"),
    ("2.16.840.1.101.3.4.3.12", "ECDSA with SHA3-512"),
    ("2.16.840.1.101.3.4.3.13", "RSA with SHA3-224"),
    ("2.16.840.1.101.3.4.3.14", "RSA with SHA3-256"),
    ("2.16.840.1.101.3.4.3.15", "RSA with SHA3-384"),
    ("2.16.840.1.101.3.4.3.16", "RSA with SHA3-512"),
    ("1.3.101.113", "Ed448"),
    ("1.2.156.10197.1.501", "SM2 with SM3"),

    ("1.2.840.10045.3.1.1", "P-192"),
    ("1.3.132.0.33", "P-224"),
    ("1.3.132.0.10", "secp256k1"),
    ("1.3.36.3.3.2.8.1.1", "brainpool"),
    ("1.2.156.10197.1.301", "SM2"),
];

/// Such as `MD4 (1.2.840.113549.2.4)`. An entry of the table also names all that lies below it.
pub(super) fn name(oid: &str) -> String {
    let is_within = |known: &str| {
        let rest = oid.strip_prefix(known);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    match NAMES.iter().find(|(known, _)| is_within(known)) {
        Some((_, name)) => format!("{name} ({oid})"),
        None => format!("{oid}, whose name is not known,"),
    }
}

/// `role` is what the algorithm is used as, such as "cipher".
pub(super) fn unsupported_algorithm(role: &str, oid: &str) -> Error {
    unsupported(format_args!("the {role} {}", name(oid)))
}
