//! JKS: entries, aliases and protected keys.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !matches!(bytes, [0xfe, 0xed, 0xfe, 0xed, ..]) {
        return Corpus::Reject;
    }
    storewatch::fuzzing::read_and_check(bytes);
    Corpus::Keep
});
