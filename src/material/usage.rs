//! The two ends of a TLS connection that a certificate may be for.

use std::fmt;

/// A part that a certificate plays in a handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// It accepts connections, which needs the extended key usage `serverAuth`.
    Server,
    /// It makes them, which needs `clientAuth`.
    Client,
}

impl Usage {
    pub(crate) const ALL: [Self; 2] = [Self::Server, Self::Client];
}

/// The name of the extended key usage, such as `serverAuth`.
impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Server => "serverAuth",
            Self::Client => "clientAuth",
        })
    }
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

    pub fn contains(self, usage: Usage) -> bool {
        match usage {
            Usage::Server => self.server,
            Usage::Client => self.client,
        }
    }

    pub fn insert(&mut self, usage: Usage) {
        match usage {
            Usage::Server => self.server = true,
            Usage::Client => self.client = true,
        }
    }
}
