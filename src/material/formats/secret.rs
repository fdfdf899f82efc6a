//! The buffer for keys and passwords.

use zeroize::Zeroizing;

/// Bytes that are wiped when dropped. Growing one would leave a copy behind, so size it first.
pub(super) type Secret = Zeroizing<Vec<u8>>;
