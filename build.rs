//! Sets how the shared library is linked, and writes the C header into the build folder.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Apple's linker knows neither flag.
    let is_apple = std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|it| it == "apple");
    if cfg!(any(feature = "c-api", feature = "jni")) && !is_apple {
        // Cargo would pass `rustc-link-arg-cdylib` on to the libraries of crates that use this one.
        println!("cargo::rustc-link-arg=-Wl,-soname,libstorewatch.so.1");
        // A thread that is stuck in a read can outlive a close, so its code must stay mapped.
        println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
    }
    #[cfg(feature = "c-api")]
    write_header();
}

/// `make header` copies the result to `include/`, and a test compares the two.
#[cfg(feature = "c-api")]
fn write_header() {
    println!("cargo::rerun-if-changed=src/ffi");
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let config = cbindgen::Config::from_file("src/ffi/cbindgen.toml").expect("valid settings");
    cbindgen::Builder::new()
        .with_config(config)
        .with_src("src/ffi/mod.rs")
        .generate()
        .expect("src/ffi can be expressed in C")
        .write_to_file(folder.join("storewatch.h"));
}
