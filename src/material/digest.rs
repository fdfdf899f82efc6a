//! Tells one content from another.

use aws_lc_rs::digest::{Context, SHA256};

/// Stands for some content, or for one way of being unreadable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut context = Context::new(&SHA256);
        pieces.into_iter().for_each(|piece| context.update(piece));
        let mut digest = Self::default();
        digest.0.copy_from_slice(context.finish().as_ref());
        digest
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}
