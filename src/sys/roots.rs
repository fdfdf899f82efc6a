//! Where the operating system keeps the authorities that it trusts.

use std::env;
use std::path::PathBuf;

/// Debian's, to name in the error on a machine that has none.
const USUAL_BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";

/// What `SSL_CERT_FILE` and `SSL_CERT_DIR` name or, without either, the distribution's bundle.
/// There is at least one path.
pub(crate) fn paths() -> Vec<PathBuf> {
    // The probe passes over a variable whose file is missing, which would trust more than was asked.
    let file = env::var_os("SSL_CERT_FILE").map(PathBuf::from);
    let folders = env::var_os("SSL_CERT_DIR").unwrap_or_default();
    let named = file.into_iter().chain(env::split_paths(&folders));
    let named: Vec<_> = named.filter(|path| !path.as_os_str().is_empty()).collect();
    if !named.is_empty() {
        return named;
    }
    let bundle = openssl_probe::probe().cert_file;
    vec![bundle.unwrap_or_else(|| USUAL_BUNDLE.into())]
}
