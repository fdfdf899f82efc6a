//! All that is ASN.1: PKCS12, PKCS#7, keys, encryption schemes, certificates and lists.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !matches!(bytes, [0x30, ..]) {
        return Corpus::Reject;
    }
    storewatch::fuzzing::read_and_check(bytes);
    Corpus::Keep
});
