//! Throwaway authorities, identities and revocation lists.

use std::sync::atomic::{AtomicU64, Ordering};

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertificateRevocationListParams,
    DistinguishedName, DnType, IsCa, Issuer, KeyIdMethod, KeyPair, RevokedCertParams,
};
use time::{Duration, OffsetDateTime};

pub struct Identity {
    pub params: CertificateParams,
    pub key: KeyPair,
    pub certificate: Certificate,
}

impl Identity {
    pub fn authority(name: &str) -> Self {
        Self::self_signed(authority_params(name))
    }

    pub fn self_signed(params: CertificateParams) -> Self {
        let key = KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap();
        Self {
            params,
            key,
            certificate,
        }
    }

    pub fn issue(&self, name: &str) -> Self {
        self.sign(params(name), KeyPair::generate().unwrap())
    }

    pub fn issue_authority(&self, name: &str) -> Self {
        self.sign(authority_params(name), KeyPair::generate().unwrap())
    }

    /// Valid between these days from now.
    pub fn issue_for(&self, name: &str, from: i64, until: i64) -> Self {
        let mut params = params(name);
        (params.not_before, params.not_after) = (day(from), day(until));
        self.sign(params, KeyPair::generate().unwrap())
    }

    pub fn sign(&self, mut params: CertificateParams, key: KeyPair) -> Self {
        params.use_authority_key_identifier_extension = true;
        let certificate = params.signed_by(&key, &self.issuer()).unwrap();
        Self {
            params,
            key,
            certificate,
        }
    }

    /// A revocation list that is valid between these days from now.
    pub fn list(&self, number: u64, from: i64, until: i64, revoked: &[&Self]) -> String {
        let entry = |identity: &&Self| RevokedCertParams {
            serial_number: identity.params.serial_number.clone().unwrap(),
            revocation_time: day(from),
            reason_code: None,
            invalidity_date: None,
        };
        let params = CertificateRevocationListParams {
            this_update: day(from),
            next_update: day(until),
            crl_number: number.into(),
            issuing_distribution_point: None,
            revoked_certs: revoked.iter().map(entry).collect(),
            key_identifier_method: KeyIdMethod::Sha256,
        };
        params.signed_by(&self.issuer()).unwrap().pem().unwrap()
    }

    pub fn pem(&self) -> String {
        self.certificate.pem()
    }

    pub fn key_pem(&self) -> String {
        self.key.serialize_pem()
    }

    pub fn key_and_pem(&self) -> String {
        self.key_pem() + &self.pem()
    }

    pub fn same_key(&self) -> KeyPair {
        KeyPair::from_pem(&self.key_pem()).unwrap()
    }

    fn issuer(&self) -> Issuer<'_, &KeyPair> {
        Issuer::from_params(&self.params, &self.key)
    }
}

pub fn params(name: &str) -> CertificateParams {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    let mut params = CertificateParams::new(["localhost".into(), "127.0.0.1".into()]).unwrap();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    params.serial_number = Some(SERIAL.fetch_add(1, Ordering::Relaxed).into());
    (params.not_before, params.not_after) = (day(-1), day(30));
    params
}

pub fn authority_params(name: &str) -> CertificateParams {
    let mut params = params(name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

pub fn day(from_now: i64) -> OffsetDateTime {
    OffsetDateTime::now_utc() + Duration::days(from_now)
}
