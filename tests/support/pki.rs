//! Throwaway authorities and the certificates that they issue.

use std::time::{Duration, SystemTime};

use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use storewatch::Generation;

pub const PASSWORD: &str = "correct-horse-battery";
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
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
