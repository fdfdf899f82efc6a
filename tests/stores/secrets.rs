//! Keys and passwords stay out of messages, and leave no copy in memory.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::thread;
use std::time::{Duration, Instant};

use storewatch::ErrorCode::{Malformed, WrongPassword};

use crate::lab::*;

#[test]
fn debug_output_and_errors_hold_no_secret() {
    let (lab, leaf, _) = Lab::with_leaf();
    let store = bytes(lab.pkcs12("")).password(PASSWORD);
    let generation = keys(store.clone()).unwrap();
    let wrong = store
        .clone()
        .password_file(lab.write("password", "near miss"));
    let damaged_key = leaf.key_and_pem().replacen('M', "*", 1);
    let errors = [
        assert_refused(
            keys(store.clone().password("near miss")),
            WrongPassword,
            "wrong",
        ),
        assert_refused(keys(wrong), WrongPassword, "wrong"),
        assert_refused(keys(bytes(damaged_key)), Malformed, "base64"),
    ];
    let shown = format!(
        "{store:?} {generation:?} {:?} {errors:?}",
        generation.keys()
    );
    assert!(shown.contains("CN=leaf"));
    let key = format!("{:?}", &leaf.key.serialize_der()[..8]);
    for secret in [
        PASSWORD,
        "near miss",
        key.trim_matches(['[', ']']),
        &leaf.key_pem()[30..50],
    ] {
        assert!(!shown.contains(secret), "{secret} is in {shown}");
    }
}

/// Whether the heap of our own child process holds these bytes.
fn heap_holds(watch: &Watch, needle: &[u8]) -> bool {
    let process = format!("/proc/{}", watch.child.id());
    let memory = File::open(format!("{process}/mem")).unwrap();
    let maps = fs::read_to_string(format!("{process}/maps")).unwrap();
    let heap = maps.lines().find(|line| line.ends_with("[heap]")).unwrap();
    let mut bounds = heap
        .split(['-', ' '])
        .map(|hex| u64::from_str_radix(hex, 16).unwrap());
    let (start, end) = (bounds.next().unwrap(), bounds.next().unwrap());
    let mut heap = vec![0; (end - start) as usize];
    memory.read_at(&mut heap, start).unwrap();
    heap.windows(needle.len()).any(|window| window == needle)
}

#[test]
fn a_replaced_key_and_its_password_leave_the_heap() {
    let (lab, leaf, ca) = Lab::with_leaf();
    // The allocator overwrites the start of a freed block, so a short password would prove nothing.
    let password = "a-password-that-is-long-enough-to-outlast-the-allocator";
    let tail = &password[32..];
    let utf16: Vec<_> = tail.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let scalar = &leaf.key.serialize_der()[36..68];
    let key_pem = leaf.key_pem();
    let base64 = key_pem.lines().nth(2).unwrap();
    let stores = [
        leaf.key_and_pem().into_bytes(),
        lab.pkcs12(&format!("-passout pass:{password}")),
        lab.pkcs12(&format!("-passout pass:{password} -legacy")),
        lab.pkcs12(&format!("-passout pass:{password} -keypbe NONE")),
    ];
    for store in stores {
        lab.write("store", store);
        lab.write("password", password);
        let mut command = Watch::command(&lab, "--key-store store --password-file password");
        // With one arena, every thread allocates from the heap that is searched.
        let watch = Watch::spawn(command.env("MALLOC_ARENA_MAX", "1"));
        watch.line_with("CN=leaf");
        assert!(
            heap_holds(&watch, scalar),
            "the search misses the key in service"
        );

        lab.write("password", "");
        lab.write("store", ca.issue("next").key_and_pem());
        watch.line_with("CN=next");
        let deadline = Instant::now() + Duration::from_secs(30);
        for secret in [scalar, base64.as_bytes(), tail.as_bytes(), &utf16] {
            while heap_holds(&watch, secret) {
                assert!(Instant::now() < deadline, "{secret:?} is still in memory");
                thread::sleep(Duration::from_millis(10));
            }
        }
    }
}
