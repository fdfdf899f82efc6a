//! Whether a generation still admits a peer: it is trusted, not revoked and not expired.
//!
//! This is asked about chains that a TLS stack has verified. It leaves out what no reload and no
//! passing of time can change, such as usages, host names and constraints.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::authorities::Authorities;
use super::formats::Certificate;
use super::path::Path;
use super::revocation::{Reason, Revocations};
use crate::text::{one_line, timestamp};

/// As many issuers as the JVM lets a peer send.
const MAX_ISSUERS: usize = 10;
/// Those of the latest change are all remembered, however many they are.
const MAX_REMOVED: usize = 1_000;

/// Why a peer is not admitted. It displays as one sentence that names the certificate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PeerRefusal {
    reason: RefusalReason,
    message: String,
}

impl PeerRefusal {
    /// The reason to branch on.
    pub fn reason(&self) -> RefusalReason {
        self.reason
    }

    fn new(reason: RefusalReason, certificate: &Certificate, cause: impl fmt::Display) -> Self {
        let (title, serial) = (certificate.title(), certificate.serial());
        let message = one_line(&format!("certificate {title} (serial {serial}) {cause}."));
        Self { reason, message }
    }

    pub(crate) fn unreadable() -> Self {
        Self {
            reason: RefusalReason::Untrusted,
            message: "the chain is empty, or its first certificate is not valid X.509.".to_owned(),
        }
    }
}

impl fmt::Display for PeerRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for PeerRefusal {}

/// The kind of a [`PeerRefusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RefusalReason {
    /// The chain leads to no authority of the trust store.
    Untrusted,
    /// A revocation list names a certificate of the chain.
    Revoked,
    /// A certificate of the chain has expired.
    Expired,
    /// Revocation is strict, and an issuer of the chain has no current list.
    NoRevocationList,
}

/// TLS stacks differ in whose dates they check. A peer is judged as its own stack would judge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stack {
    /// Checks no certificate that is in the trust store, not even a leaf.
    Jvm,
    /// Checks all but the authority, and counts whole seconds.
    Rustls,
    /// Checks the authority too.
    OpenSsl,
    /// A check of the host's own, which has shown that it ignores dates.
    Undated,
}

/// What a generation trusts and revokes. Cloning it is cheap, and it holds no private key.
#[derive(Clone, Default)]
pub(crate) struct Trust {
    revocations: Revocations,
    distrusted: Arc<[Certificate]>,
    /// What earlier generations trusted and this one does not, the latest first.
    removed: Arc<[Certificate]>,
}

/// What a [`Trust`] says about one chain.
#[derive(Clone)]
pub(crate) struct Verdict {
    /// From the leaf up to its authority, or as far up as there are issuers in sight.
    pub path: Vec<Certificate>,
    /// Whether the top of the path is, or once was, in the trust store.
    pub is_anchored: bool,
    pub refusal: Option<PeerRefusal>,
    /// When time alone may change the answer.
    pub until: SystemTime,
}

impl Verdict {
    /// The top of the path. None if that is only a leaf, whose issuer is out of sight.
    pub fn authority(&self) -> Option<&Certificate> {
        let is_known =
            |top: &&Certificate| self.is_anchored || self.path.len() > 1 || top.is_self_signed();
        self.path.last().filter(is_known)
    }
}

impl Trust {
    pub(super) fn new(revocations: &Revocations, distrusted: &[Certificate]) -> Self {
        Self {
            revocations: revocations.clone(),
            distrusted: distrusted.into(),
            removed: Arc::default(),
        }
    }

    /// The same, remembering what has been removed since `earlier` and before.
    pub fn after(self, earlier: &Self) -> Self {
        if self.authorities().is_same_as(earlier.authorities()) {
            let removed = Arc::clone(&earlier.removed);
            return Self { removed, ..self };
        }
        self.replacing(earlier)
    }

    /// The same, also counting as removed what `other` trusts or once did, and this does not.
    pub fn replacing(self, other: &Self) -> Self {
        // The host's default trust then decides, and it may have those authorities too.
        if !self.authorities().has_trust_store() {
            return self;
        }
        let kept = self.authorities().trusted().iter().map(Certificate::der);
        let mut seen: HashSet<_> = kept.collect();
        let known = other.authorities().trusted().iter();
        let limit = MAX_REMOVED.max(known.len());
        let removed = known
            .chain(other.removed.iter())
            .chain(self.removed.iter())
            .filter(|it| seen.insert(it.der()));
        let removed = removed.take(limit).cloned().collect();
        Self { removed, ..self }
    }

    /// Whether both give the same answer for every chain.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.authorities().trusted() == other.authorities().trusted()
            && self.revocations.same_as(&other.revocations)
    }

    /// Whether the trust store has this very certificate, and no list revokes it.
    pub fn has(&self, authority: &Certificate) -> bool {
        self.authorities().has_trusted(authority) && !self.distrusted.contains(authority)
    }

    pub fn keeps_all_of(&self, earlier: &Self) -> bool {
        let (ours, theirs) = (
            self.authorities().trusted(),
            earlier.authorities().trusted(),
        );
        (ours == theirs && self.distrusted == earlier.distrusted)
            || theirs.iter().all(|it| self.has(it))
    }

    /// Whether a chain leads to a trusted certificate by its signatures, whatever the dates.
    pub fn anchors(&self, chain: &[Certificate]) -> bool {
        let path = self.trusted_path(chain, None).unwrap_or_default();
        path.last().is_some_and(|it| !self.distrusted.contains(it))
    }

    /// Judges a chain of which nothing is known. Gives the time until which it is admitted.
    pub fn check_der(
        &self,
        chain: &[impl AsRef<[u8]>],
        stack: Stack,
        now: SystemTime,
    ) -> Result<SystemTime, PeerRefusal> {
        let chain = read_chain(chain, |der| Certificate::from_der(der).ok());
        let leaf = chain.first().ok_or_else(PeerRefusal::unreadable)?;
        let verdict = self.judge(&chain, None, stack, now);
        if !verdict.is_anchored && self.authorities().has_trust_store() {
            return Err(untrusted(leaf));
        }
        verdict.refusal.map_or(Ok(verdict.until), Err)
    }

    /// Judges a chain that the host has admitted, which must not be empty.
    ///
    /// One that never led to the trust store was admitted on other grounds, such as the system's
    /// authorities, and no reload takes those away.
    pub fn judge(
        &self,
        chain: &[Certificate],
        earlier: Option<&Verdict>,
        stack: Stack,
        now: SystemTime,
    ) -> Verdict {
        let anchored = earlier.filter(|it| it.is_anchored).map(|it| &it.path);
        // Signatures do not change, so a path that still stands needs no verification.
        let standing = anchored.filter(|path| {
            self.has(&path[path.len() - 1]) && path.iter().all(|it| now <= it.not_after())
        });
        let trusted = (standing.cloned()).or_else(|| self.trusted_path(chain, Some(now)));
        let is_trusted = trusted.is_some();
        let (path, is_anchored) = match trusted.or_else(|| anchored.cloned()) {
            Some(path) => (path, true),
            None => self.untrusted_path(chain, now),
        };

        let dated = match (is_anchored, stack) {
            (_, Stack::Undated) => &[],
            // The host may have found another way up than the one that the peer sent.
            (false, _) => &path[..1],
            (true, Stack::Jvm) => &path[..path.len() - 1],
            (true, Stack::Rustls) => &path[..(path.len() - 1).max(1)],
            (true, Stack::OpenSsl) => &path[..],
        };
        let first_to_expire = dated.iter().min_by_key(|it| it.not_after());
        let grace = Duration::from_secs((stack == Stack::Rustls).into());
        let expiry = first_to_expire.map(|it| it.not_after() + grace);
        let expired = first_to_expire.filter(|_| expiry.is_some_and(|end| now >= end));

        let refusal = match self.revocation(chain, &path, now) {
            Some(revoked) if revoked.reason == RefusalReason::Revoked => Some(revoked),
            _ if is_anchored && !is_trusted => Some(untrusted(&chain[0])),
            unlisted => expired.map(has_expired).or(unlisted),
        };
        let changes = expiry.into_iter().chain(self.list_dates());
        let until = changes.filter(|it| *it > now).min();
        Verdict {
            path,
            is_anchored,
            refusal,
            until: until.unwrap_or_else(never),
        }
    }

    fn authorities(&self) -> &Authorities {
        self.revocations.authorities()
    }

    /// It ends in a revoked authority only if there is no way around that one.
    fn trusted_path(
        &self,
        chain: &[Certificate],
        now: Option<SystemTime>,
    ) -> Option<Vec<Certificate>> {
        let path = path_to(self.authorities(), chain, now)?;
        if !self.distrusted.contains(path.last()?) {
            return Some(path);
        }
        let trusted = self.authorities().trusted().iter();
        let valid = trusted.filter(|it| !self.distrusted.contains(it)).cloned();
        path_to(&Authorities::trusting(valid.collect()), chain, now).or(Some(path))
    }

    /// A handshake may end, or a session resume, after its authority has been removed.
    fn untrusted_path(&self, chain: &[Certificate], now: SystemTime) -> (Vec<Certificate>, bool) {
        let is_named = |it: &&Certificate| {
            let mut names = chain.iter().map(Certificate::issuer_name);
            it.subject_name() == chain[0].subject_name() || names.any(|to| to == it.subject_name())
        };
        let removed = self.removed.iter().filter(is_named).cloned();
        let removed = Authorities::trusting(removed.collect());
        if let Some(path) = path_to(&removed, chain, Some(now)) {
            return (path, true);
        }
        let path = Path::find(&chain[0], &chain[1..], self.authorities(), Some(now));
        (path.certificates().to_vec(), false)
    }

    fn revocation(
        &self,
        chain: &[Certificate],
        path: &[Certificate],
        now: SystemTime,
    ) -> Option<PeerRefusal> {
        if let Some(top) = path.last().filter(|it| self.distrusted.contains(it)) {
            let cause = format_args!("leads to the revoked authority {}", top.title());
            return Some(PeerRefusal::new(RefusalReason::Revoked, &chain[0], cause));
        }
        let rejection = self.revocations.check(chain, now).err()?;
        Some(PeerRefusal {
            reason: match rejection.reason {
                Reason::Revoked => RefusalReason::Revoked,
                _ => RefusalReason::NoRevocationList,
            },
            message: rejection.to_string(),
        })
    }

    /// When a list begins or lapses, which matters where one is required.
    fn list_dates(&self) -> impl Iterator<Item = SystemTime> {
        let lists = self.revocations.lists().iter();
        let required = lists.filter(|_| self.revocations.is_strict());
        let lapse = |end: SystemTime| end + Duration::from_millis(1);
        required
            .flat_map(move |it| [Some(it.this_update()), it.next_update().map(lapse)])
            .flatten()
    }
}

/// The end of the year 9999, which is how a certificate says that it never expires.
pub(crate) fn never() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_799)
}

/// The leaf, and those of the other certificates that can be issuers. Empty without a leaf.
pub(crate) fn read_chain(
    chain: &[impl AsRef<[u8]>],
    read_issuer: impl FnMut(&[u8]) -> Option<Certificate>,
) -> Vec<Certificate> {
    let mut chain = chain.iter().map(AsRef::as_ref);
    let Some(Ok(leaf)) = chain.next().map(Certificate::from_der) else {
        return Vec::new();
    };
    // Otherwise the holder of any trusted leaf could certify a removed authority with it.
    let issuers = chain
        .filter_map(read_issuer)
        .filter(|it| it.is_authority() || it.is_self_signed());
    [leaf]
        .into_iter()
        .chain(issuers.take(MAX_ISSUERS))
        .collect()
}

pub(crate) fn has_issuer_among(leaf: &Certificate, others: &[Certificate]) -> bool {
    let mut namesakes = (others.iter()).filter(|it| it.subject_name() == leaf.issuer_name());
    namesakes.any(|it| leaf.may_be_signed_by(it))
}

fn path_to(
    authorities: &Authorities,
    chain: &[Certificate],
    now: Option<SystemTime>,
) -> Option<Vec<Certificate>> {
    let (leaf, others) = chain.split_first()?;
    let path = Path::find(leaf, others, authorities, now);
    if path.is_trusted() {
        return Some(path.certificates().to_vec());
    }
    // The JVM knows a trusted leaf by its name and key, so it admits a renewed one.
    let pinned = authorities.trusted_copies_of(leaf).next()?;
    Some(vec![pinned.clone()])
}

fn untrusted(leaf: &Certificate) -> PeerRefusal {
    let cause = format_args!("from {} leads to no trusted authority", leaf.issuer());
    PeerRefusal::new(RefusalReason::Untrusted, leaf, cause)
}

fn has_expired(certificate: &Certificate) -> PeerRefusal {
    let cause = format!("expired on {}", timestamp(certificate.not_after()));
    PeerRefusal::new(RefusalReason::Expired, certificate, cause)
}
