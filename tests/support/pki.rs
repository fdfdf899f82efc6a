//! Throwaway authorities and the certificates that they issue.

use std::time::{Duration, SystemTime};

use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use rcgen::{
    BasicConstraints, CertificateParams, CertificateRevocationListParams, CertifiedIssuer, DnType,
    IsCa, KeyIdMethod, KeyPair, RevokedCertParams,
};
use storewatch::Generation;

pub const PASSWORD: &str = "correct-horse-battery";
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new(name: &str) -> Self {
        let key = KeyPair::generate().unwrap();
        Self(CertifiedIssuer::self_signed(Self::params(name), key).unwrap())
    }

    pub fn intermediate(&self, name: &str) -> Self {
        let key = KeyPair::generate().unwrap();
        Self(CertifiedIssuer::signed_by(Self::params(name), key, &self.0).unwrap())
    }

    fn params(name: &str) -> CertificateParams {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
    }

    /// A revocation list as PEM that names these certificates, and lapses at `until`.
    pub fn revoke(&self, certificates: &[&[u8]], until: SystemTime) -> String {
        let start = SystemTime::now() - 2 * DAY;
        let entry = |der: &&[u8]| {
            let (_, certificate) = x509_parser::parse_x509_certificate(der).unwrap();
            RevokedCertParams {
                serial_number: certificate.raw_serial().to_vec().into(),
                revocation_time: start.into(),
                reason_code: None,
                invalidity_date: None,
            }
        };
        let list = CertificateRevocationListParams {
            this_update: start.into(),
            next_update: until.into(),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: certificates.iter().map(entry).collect(),
            key_identifier_method: KeyIdMethod::Sha256,
        };
        list.signed_by(&self.0).unwrap().pem().unwrap()
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn key_pem(&self) -> String {
        self.0.key().serialize_pem()
    }

    pub fn der(&self) -> &[u8] {
        self.0.der()
    }

    pub fn issue(&self) -> Identity {
        let now = SystemTime::now();
        self.issue_as("broker", now - DAY, now + 90 * DAY)
    }

    pub fn issue_expired(&self) -> Identity {
        let now = SystemTime::now();
        self.issue_as("broker", now - 30 * DAY, now - DAY)
    }

    pub fn issue_as(&self, name: &str, from: SystemTime, until: SystemTime) -> Identity {
        let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
        params.distinguished_name.push(DnType::CommonName, name);
        (params.not_before, params.not_after) = (from.into(), until.into());
        let key = KeyPair::generate().unwrap();
        let leaf = params.signed_by(&key, &self.0).unwrap();
        Identity {
            chain_pem: leaf.pem() + &self.pem(),
            key_pem: key.serialize_pem(),
            leaf_der: leaf.der().to_vec(),
            issuer_der: self.der().to_vec(),
            key_der: key.serialize_der(),
        }
    }
}

#[derive(Clone)]
pub struct Identity {
    pub chain_pem: String,
    pub key_pem: String,
    pub leaf_der: Vec<u8>,
    issuer_der: Vec<u8>,
    key_der: Vec<u8>,
}

impl Identity {
    /// The key and the chain in one file.
    pub fn pem(&self) -> String {
        format!("{}{}", self.key_pem, self.chain_pem)
    }

    pub fn pkcs12(&self, password: &str) -> Vec<u8> {
        self.pkcs12_with_iterations(password, 100)
    }

    pub fn pkcs12_with_iterations(&self, password: &str, iterations: u32) -> Vec<u8> {
        let chain =
            [&self.leaf_der, &self.issuer_der].map(|der| Certificate::from_der(der).unwrap());
        let entry = PrivateKeyChain::new("id", PrivateKey::from_der(&self.key_der).unwrap(), chain);
        let mut store = KeyStore::new();
        store.add_entry("broker", KeyStoreEntry::PrivateKeyChain(entry));
        let writer = store.writer(password).encryption_iterations(iterations);
        writer.mac_iterations(iterations).write().unwrap()
    }

    pub fn is_in(&self, generation: &Generation) -> bool {
        generation
            .keys()
            .iter()
            .any(|key| key.leaf().der() == self.leaf_der)
    }
}

pub fn trusts_exactly(generation: &Generation, authorities: &[&Authority]) -> bool {
    let trusted = generation.trusted();
    let is_trusted = |it: &&Authority| trusted.iter().any(|ca| ca.certificate().der() == it.der());
    trusted.len() == authorities.len() && authorities.iter().all(is_trusted)
}
