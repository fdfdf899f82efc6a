//! Finds each key's certificate among those of its store, and puts its chain in order.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};

use super::entry::no_certificate;
use super::key::PrivateKey;
use super::name::Name;
use super::{Certificate, Contents, KeyEntry, listing};
use crate::error::Result;

/// Longer than any TLS stack accepts. It bounds the work on certificates that share their names.
const MAX_CHAIN: usize = 32;

/// A key, and the certificate that its store ties it to, if any.
pub(super) struct UnpairedKey {
    pub alias: String,
    pub key: PrivateKey,
    pub leaf: Option<Certificate>,
}

/// The certificates of a store, indexed so that a large one costs no more per certificate.
pub(super) struct Pool<'a> {
    all: &'a [Certificate],
    by_public_key: HashMap<&'a [u8], &'a Certificate>,
    /// Each is filed under its subject and key identifier, and again under its subject alone.
    by_subject: HashMap<(&'a Name, Option<&'a [u8]>), Vec<&'a Certificate>>,
    keeps_cross_signed: bool,
    never_leaves: HashSet<&'a [u8]>,
}

impl<'a> Pool<'a> {
    /// Chains follow one issuer at each step, as the JVM's do.
    pub fn new(all: &'a [Certificate]) -> Self {
        // Of several certificates for one key, the order in the file must not decide.
        let mut preferred: Vec<_> = all.iter().collect();
        preferred.sort_by_key(|each| (Reverse(each.not_after()), each.der()));
        let mut by_public_key = HashMap::new();
        for certificate in preferred {
            let identity = certificate.key_identity();
            let leaf = by_public_key.entry(identity).or_insert(certificate);
            if leaf.is_authority() && !certificate.is_authority() {
                *leaf = certificate;
            }
        }
        // Among issuers it does: the JVM takes the first that fits, and so does a peer's OpenSSL.
        let (mut seen, mut by_subject) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
        for certificate in all.iter().filter(|each| seen.insert(each.der())) {
            for key_id in [None].into_iter().chain(certificate.key_id().map(Some)) {
                let index = (certificate.subject_name(), key_id);
                by_subject.entry(index).or_default().push(certificate);
            }
        }
        Self {
            all,
            by_public_key,
            by_subject,
            keeps_cross_signed: false,
            never_leaves: HashSet::new(),
        }
    }

    /// Chains also carry an issuer's other certificates, which OpenSSL would send.
    pub fn keeping_cross_signed(mut self) -> Self {
        self.keeps_cross_signed = true;
        self
    }

    /// These certificates are never taken for the one that a key without a match was meant for.
    pub fn never_guessing(mut self, certificates: impl Iterator<Item = &'a Certificate>) -> Self {
        self.never_leaves.extend(certificates.map(Certificate::der));
        self
    }

    /// Makes the entries of a key store, with a warning for each key that is left out.
    pub fn entries(&self, keys: Vec<UnpairedKey>) -> Result<Contents> {
        let chains: Vec<_> = keys.iter().map(|key| self.own_chain(key)).collect();
        let mut spare = VecDeque::new();
        if chains.contains(&None) {
            let used = chains.iter().flatten().flatten().map(Certificate::der);
            spare = self.spare_leaves(&used.collect());
        }
        let mut contents = Contents::default();
        let mut alone = Vec::new();
        for (UnpairedKey { alias, key, .. }, chain) in keys.into_iter().zip(chains) {
            // A key that matches nothing gets the certificate that was likely meant for it, so that
            // the checks can name both, or accept a type of key that cannot be matched.
            let meant = || {
                let mut nearest = spare.iter().take(MAX_CHAIN);
                let alike = nearest.position(|leaf| leaf.public_key().algorithm == key.algorithm);
                Some(self.chain(spare.remove(alike.unwrap_or(0))?))
            };
            match chain.or_else(meant) {
                Some(chain) => {
                    let entry = KeyEntry::from_parsed(alias, Some(key), chain)?;
                    contents.keys.push(entry);
                }
                None => alone.push(alias),
            }
        }
        leave_out(&alone, &mut contents)?;
        Ok(contents)
    }

    /// An entry without a key for each leaf, which is an authority only if there is no other.
    pub fn entries_without_keys(&self) -> Result<Vec<KeyEntry>> {
        let mut leaves = self.spare_leaves(&HashSet::new());
        let plain_count = leaves.iter().filter(|it| !it.is_authority()).count();
        leaves.truncate(plain_count.max(1));
        let mut seen = HashSet::new();
        let numbered = leaves
            .into_iter()
            .filter(|it| seen.insert(it.der()))
            .zip(1_u64..);
        numbered
            .map(|(leaf, number)| KeyEntry::from_parsed(number.to_string(), None, self.chain(leaf)))
            .collect()
    }

    fn own_chain(&self, key: &UnpairedKey) -> Option<Vec<Certificate>> {
        let (identity, tied) = (key.key.identity.as_deref(), key.leaf.as_ref());
        let fitting = tied.filter(|leaf| Some(leaf.key_identity()) == identity);
        let matching = || self.by_public_key.get(identity?).copied();
        Some(self.chain(fitting.or_else(matching).or(tied)?))
    }

    /// The unused certificates that issued no other, authorities last.
    fn spare_leaves(&self, used: &HashSet<&[u8]>) -> VecDeque<&'a Certificate> {
        let issued = self.all.iter().filter(|each| !each.is_self_signed());
        let issuers: HashSet<_> = issued.map(Certificate::issuer_name).collect();
        let is_leaf = |each: &Certificate| {
            !issuers.contains(each.subject_name()) && !self.never_leaves.contains(each.der())
        };
        let unused = self.all.iter().filter(|each| !used.contains(each.der()));
        let mut spare: Vec<_> = unused.filter(|each| is_leaf(each)).collect();
        spare.sort_by_key(|each| each.is_authority());
        spare.into()
    }

    fn chain(&self, leaf: &Certificate) -> Vec<Certificate> {
        let mut chain = vec![leaf.clone()];
        while let Some(issuer) = self.new_issuer(&chain[chain.len() - 1], &chain) {
            chain.push(issuer);
        }
        let mut index = 0;
        while self.keeps_cross_signed && index < chain.len() {
            match self.new_issuer(&chain[index], &chain) {
                Some(issuer) => chain.push(issuer),
                None => index += 1,
            }
        }
        chain
    }

    fn new_issuer(&self, of: &Certificate, chain: &[Certificate]) -> Option<Certificate> {
        if of.is_self_signed() || chain.len() == MAX_CHAIN {
            return None;
        }
        let filed = |key_id| self.by_subject.get(&(of.issuer_name(), key_id));
        let candidates = filed(of.issuer_key_id()).or_else(|| filed(None))?;
        let is_tied = candidates.len() > 1;
        let fits = |issuer: &&Certificate| {
            !chain.contains(issuer)
                && of.is_issued_by(issuer)
                && (!is_tied || of.may_be_signed_by(issuer))
        };
        candidates
            .iter()
            .copied()
            .take(MAX_CHAIN)
            .find(fits)
            .cloned()
    }
}

/// Keys without a certificate cannot serve. They are an error only when no other key can.
pub(super) fn leave_out(aliases: &[String], contents: &mut Contents) -> Result<()> {
    if aliases.is_empty() {
        return Ok(());
    }
    if contents.keys.is_empty() {
        return Err(no_certificate());
    }
    contents.warn(format_args!(
        "keys without a certificate are not served: {}. Add their certificates, or remove them.",
        listing(aliases)
    ));
    Ok(())
}
