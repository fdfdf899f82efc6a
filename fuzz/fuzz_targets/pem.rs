//! PEM: finding blocks in text, encryption headers, trust settings and chain building.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if matches!(bytes, [0x30 | 0xfe, ..]) {
        return Corpus::Reject;
    }
    storewatch::fuzzing::read_and_check(bytes);
    Corpus::Keep
});
