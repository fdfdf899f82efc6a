//! The two ends of a TLS connection that a certificate may be for.

/// A part that a certificate plays in a handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// It accepts connections, which needs the extended key usage `serverAuth`.
    Server,
    /// It makes them, which needs `clientAuth`.
    Client,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usages {
    pub server: bool,
    pub client: bool,
}

impl Usages {
    pub const NONE: Self = Self {
        server: false,
        client: false,
    };

    pub fn insert(&mut self, usage: Usage) {
        match usage {
            Usage::Server => self.server = true,
            Usage::Client => self.client = true,
        }
    }
}
