//! The ciphers that stores and keys are encrypted with.

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockCipherDecrypt, BlockModeDecrypt, InnerIvInit, KeyInit, StreamCipher};
use zeroize::Zeroizing;

use super::Secret;

/// A cipher in CBC mode, or RC4, with the length of its key in bytes.
#[derive(Clone, Copy)]
pub(super) enum Cipher {
    Aes(usize),
    Aria(usize),
    Camellia(usize),
    Des(usize),
    Rc2(usize),
    Rc4(usize),
}

/// Each cipher with its name in a PEM header and its identifier in PBES2.
#[rustfmt::skip]
const KNOWN: &[(Cipher, &str, &str)] = &[
    (Cipher::Aes(16), "AES-128-CBC", "2.16.840.1.101.3.4.1.2"),
    (Cipher::Aes(24), "AES-192-CBC", "2.16.840.1.101.3.4.1.22"),
    (Cipher::Aes(32), "AES-256-CBC", "2.16.840.1.101.3.4.1.42"),
    (Cipher::Aria(16), "ARIA-128-CBC", "1.2.410.200046.1.1.2"),
    (Cipher::Aria(24), "ARIA-192-CBC", "1.2.410.200046.1.1.7"),
    (Cipher::Aria(32), "ARIA-256-CBC", "1.2.410.200046.1.1.12"),
    (Cipher::Camellia(16), "CAMELLIA-128-CBC", "1.2.392.200011.61.1.1.1.2"),
    (Cipher::Camellia(24), "CAMELLIA-192-CBC", "1.2.392.200011.61.1.1.1.3"),
    (Cipher::Camellia(32), "CAMELLIA-256-CBC", "1.2.392.200011.61.1.1.1.4"),
    (Cipher::Des(8), "DES-CBC", "1.3.14.3.2.7"),
    (Cipher::Des(16), "DES-EDE-CBC", ""),
    (Cipher::Des(24), "DES-EDE3-CBC", "1.2.840.113549.3.7"),
    (Cipher::Rc2(16), "RC2-CBC", "1.2.840.113549.3.2"),
    (Cipher::Rc2(8), "RC2-64-CBC", ""),
    (Cipher::Rc2(5), "RC2-40-CBC", ""),
];

impl Cipher {
    pub fn from_name(name: &str) -> Option<Self> {
        let known = KNOWN
            .iter()
            .find(|(_, known, _)| known.eq_ignore_ascii_case(name));
        known.map(|&(cipher, ..)| cipher)
    }

    pub fn from_oid(oid: &str) -> Option<Self> {
        let known = KNOWN.iter().find(|(.., known)| *known == oid);
        known.map(|&(cipher, ..)| cipher)
    }

    pub fn key_length(self) -> usize {
        let (Self::Aes(length)
        | Self::Aria(length)
        | Self::Camellia(length)
        | Self::Des(length)
        | Self::Rc2(length)
        | Self::Rc4(length)) = self;
        length
    }

    /// Gives nothing when the padding shows that the key is wrong.
    pub fn decrypt(self, key: &[u8], iv: &[u8], data: &[u8]) -> Option<Secret> {
        let decrypt = match self {
            Self::Aes(16) => cbc::<aes::Aes128>,
            Self::Aes(24) => cbc::<aes::Aes192>,
            Self::Aes(_) => cbc::<aes::Aes256>,
            Self::Aria(16) => cbc::<aria::Aria128>,
            Self::Aria(24) => cbc::<aria::Aria192>,
            Self::Aria(_) => cbc::<aria::Aria256>,
            Self::Camellia(16) => cbc::<camellia::Camellia128>,
            Self::Camellia(24) => cbc::<camellia::Camellia192>,
            Self::Camellia(_) => cbc::<camellia::Camellia256>,
            Self::Des(8) => cbc::<des::Des>,
            Self::Des(16) => cbc::<des::TdesEde2>,
            Self::Des(_) => cbc::<des::TdesEde3>,
            Self::Rc2(_) => cbc::<rc2::Rc2>,
            Self::Rc4(_) => rc4,
        };
        let mut buffer = Zeroizing::new(data.to_vec());
        let length = decrypt(key, iv, &mut buffer)?;
        buffer.truncate(length);
        Some(buffer)
    }
}

fn cbc<C: BlockCipherDecrypt + KeyInit>(key: &[u8], iv: &[u8], data: &mut [u8]) -> Option<usize> {
    let mode = cbc::Decryptor::inner_iv_slice_init(C::new_from_slice(key).ok()?, iv).ok()?;
    Some(mode.decrypt_padded::<Pkcs7>(data).ok()?.len())
}

fn rc4(key: &[u8], _iv: &[u8], data: &mut [u8]) -> Option<usize> {
    rc4::Rc4::new_from_slice(key).ok()?.apply_keystream(data);
    Some(data.len())
}
