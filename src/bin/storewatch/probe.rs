//! `storewatch probe`: what running servers present, and whether that is a given key store.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, SystemTime};

use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::CertifiedKey;
use rustls::{CertificateError, ProtocolVersion};
use serde_json::{Value, json};
use storewatch::{Certificate, Check, Generation, KeyEntry, Store};

use crate::handshake::{End, Handshake, Offer, Seen, Server, rsa_bits};
use crate::options::ProbeOptions;
use crate::text::{printable, timestamp};
use crate::{json, table};

/// Says whether every server passed, and how printing went. Only a refused store is an error.
pub fn run(options: &ProbeOptions) -> storewatch::Result<(bool, io::Result<()>)> {
    // An operator must be able to ask who still serves a store that has expired.
    let load = |check: Check| check.allow_pipes().allow_any_dates().run();
    let expected = options.key_store().map(|it| Check::new().certificate(it));
    let expected = expected.map(load).transpose()?;
    let client = options
        .client_key_store()
        .map(|it| Check::new().key_store(it));
    let client = client.map(load).transpose()?;

    let client_keys = client.iter().flat_map(Generation::keys);
    let mut leaves = expected
        .iter()
        .flat_map(Generation::keys)
        .map(KeyEntry::leaf);
    let offer = Offer {
        client_keys: client_keys.filter_map(certified_key).collect(),
        prefers_rsa: leaves.any(|it| rsa_bits(it.der()).is_some()),
    };
    let seen = ask_all(options, &offer);
    let judge = |(server, seen)| Finding::new(server, seen, expected.as_ref(), options);
    let findings: Vec<_> = options.servers.iter().zip(seen).map(judge).collect();

    let mut out = io::stdout().lock();
    let written = findings.iter().try_for_each(|finding| match options.json {
        true => json::write(&mut out, &finding.to_json()),
        false => finding.write(&mut out, expected.is_some()),
    });
    Ok((findings.iter().all(|it| it.fault.is_none()), written))
}

/// None for a type of key that rustls cannot sign with.
fn certified_key(entry: &KeyEntry) -> Option<Arc<CertifiedKey>> {
    let key = any_supported_type(&PrivatePkcs8KeyDer::from(entry.private_key()).into()).ok()?;
    let chain = entry.chain().iter().map(|it| it.der().to_vec().into());
    Some(Arc::new(CertifiedKey::new(chain.collect(), key)))
}

/// The threads of servers that hang are left behind, and end with the process.
fn ask_all(options: &ProbeOptions, offer: &Offer) -> Vec<Seen> {
    let (running, all_ended) = mpsc::channel::<()>();
    let start = |server: &Server| {
        let handshake = Handshake::new(offer.clone());
        let name = options.server_name.as_ref().unwrap_or(&server.name).clone();
        let (own, server, timeout) = (Arc::clone(&handshake), server.clone(), options.timeout);
        let running = running.clone();
        let started = thread::Builder::new().spawn(move || {
            own.run(&server, name, timeout);
            drop(running);
        });
        if let Err(cause) = started {
            handshake.seen.lock().end = Some(End::Unreachable(cause.to_string()));
        }
        handshake
    };
    let handshakes: Vec<_> = options.servers.iter().map(start).collect();
    drop(running);
    let _ = all_ended.recv_timeout(options.timeout);
    handshakes.iter().map(|it| it.seen.lock().clone()).collect()
}

struct Finding<'a> {
    server: &'a Server,
    seen: Seen,
    chain: Vec<Certificate>,
    warnings: Vec<String>,
    fault: Option<Fault>,
}

struct Fault {
    code: &'static str,
    message: String,
}

impl<'a> Finding<'a> {
    fn new(
        server: &'a Server,
        seen: Seen,
        expected: Option<&Generation>,
        options: &ProbeOptions,
    ) -> Self {
        let chain: Option<Vec<_>> = seen.chain.iter().map(|it| parse(it)).collect();
        let unreadable = chain.is_none().then(|| Fault {
            code: "HANDSHAKE_FAILED",
            message: "it presents a certificate that is not valid X.509.".into(),
        });
        let chain = chain.unwrap_or_default();

        let mut warnings = Vec::from_iter(chain.iter().filter_map(wrong_date));
        let mut fault = unreadable.or_else(|| failure(&seen, options.timeout));
        // A server that turns the probe away has still shown what it serves.
        if let Some(refusal) = refusal_of_client(&seen, options) {
            warnings.push(refusal);
            fault.take_if(|_| !chain.is_empty());
        }
        let fault = fault.or_else(|| difference(&chain, expected?));
        Self {
            server,
            seen,
            chain,
            warnings,
            fault,
        }
    }

    fn write(&self, out: &mut impl Write, is_compared: bool) -> io::Result<()> {
        writeln!(out, "Server {}", self.server)?;
        table::row(out, "Address", &self.address().unwrap_or_default())?;
        table::row(out, "Protocol", self.protocol().unwrap_or_default())?;
        if let Some((leaf, issuers)) = self.chain.split_first() {
            table::chain(out, leaf, issuers)?;
        }
        for warning in &self.warnings {
            writeln!(out, "  warning: {}", printable(warning))?;
        }
        match &self.fault {
            Some(Fault { code, message }) => {
                writeln!(out, "  error {code}: {}", printable(message))?
            }
            None if is_compared => writeln!(out, "  It serves the key store.")?,
            None => {}
        }
        writeln!(out)
    }

    fn to_json(&self) -> Value {
        let chain = self.chain.split_first();
        let mut object = json!({
            "server": self.server.to_string(),
            "address": self.address(),
            "protocol": self.protocol(),
            "certificate": chain.map(|(leaf, issuers)| json::chain(leaf, issuers)),
            "warnings": self.warnings,
        });
        if let Some(Fault { code, message }) = &self.fault {
            object["error"] = json!({ "code": code, "message": message });
        }
        object
    }

    fn address(&self) -> Option<String> {
        self.seen.address.map(|it| it.to_string())
    }

    fn protocol(&self) -> Option<&'static str> {
        match self.seen.protocol? {
            ProtocolVersion::TLSv1_3 => Some("TLSv1.3"),
            ProtocolVersion::TLSv1_2 => Some("TLSv1.2"),
            _ => None,
        }
    }
}

fn parse(der: &[u8]) -> Option<Certificate> {
    let generation = storewatch::check(None, Some(Store::from_bytes(der)), None).ok()?;
    let certificate = generation.trusted().first()?.certificate();
    (certificate.der() == der).then(|| certificate.clone())
}

fn failure(seen: &Seen, timeout: Duration) -> Option<Fault> {
    use rustls::Error::{InvalidCertificate, InvalidMessage, PeerMisbehaved};
    use rustls::PeerMisbehaved::SignedKxWithWrongAlgorithm;

    let timeout = humantime::format_duration(timeout);
    let failed = |message: &str| ("HANDSHAKE_FAILED", message.to_owned());
    let (code, message) = match &seen.end {
        Some(End::Completed) => return None,
        // In TLS 1.2, rustls goes no further than the chain of an RSA-PSS or Ed448 key.
        Some(End::Failed(PeerMisbehaved(SignedKxWithWrongAlgorithm))) if !seen.chain.is_empty() => {
            return None;
        }
        Some(End::Unreachable(cause)) => (
            "UNREACHABLE",
            format!("it cannot be reached: {cause}. Check the host and the port."),
        ),
        None if seen.address.is_none() => (
            "UNREACHABLE",
            format!("it cannot be reached within {timeout}. Check the host and the port."),
        ),
        None => (
            "TIMED_OUT",
            format!(
                "it did not finish a handshake within {timeout}. Check that this is its TLS port."
            ),
        ),
        Some(End::Closed) => failed(
            "it closed the connection during the handshake. \
             Check that this is its TLS port, and read its log.",
        ),
        Some(End::Failed(InvalidMessage(_))) if seen.protocol.is_none() => {
            failed("its answer is not TLS. Check that this is its TLS port.")
        }
        Some(End::Failed(InvalidCertificate(CertificateError::BadSignature))) => failed(
            "it signs with a key that is not that of its certificate, so no client can connect. \
             Give it the matching pair.",
        ),
        Some(End::Failed(cause)) => failed(&format!(
            "the handshake failed ({cause}). It may need a --server-name, \
             or offer neither TLS 1.3 nor TLS 1.2 with ECDHE and GCM or ChaCha20."
        )),
    };
    Some(Fault { code, message })
}

fn refusal_of_client(seen: &Seen, options: &ProbeOptions) -> Option<String> {
    let how = match seen.end.as_ref().filter(|_| seen.asked_for_certificate)? {
        End::Failed(rustls::Error::AlertReceived(alert)) => format!("alert {alert:?}"),
        End::Closed => "it closed the connection".to_owned(),
        _ => return None,
    };
    Some(
        match (seen.was_given_certificate, options.client_key_store()) {
            (true, _) => format!("it turned the client certificate away ({how})."),
            (false, Some(_)) => format!(
                "it demands a client certificate ({how}), and no key of the client's key store suits."
            ),
            (false, None) => format!(
                "it demands a client certificate ({how}). Give one with --client-key-store."
            ),
        },
    )
}

/// A server may leave out a root, and may add what it takes from its trust store.
fn difference(chain: &[Certificate], expected: &Generation) -> Option<Fault> {
    let keys = expected.keys();
    let is_unsent = |it: &&Certificate| it.subject() != it.issuer() && !chain.contains(it);
    let same_leaf = keys.iter().filter(|it| Some(it.leaf()) == chain.first());
    let unsent = same_leaf.map(|entry| entry.chain().iter().find(is_unsent));
    let message = match unsent.min_by_key(Option::is_some) {
        Some(None) => return None,
        Some(Some(issuer)) => format!(
            "it serves the key store's certificate without its issuer {}.",
            title(issuer)
        ),
        None => {
            let leaves: Vec<_> = keys.iter().map(|it| title(it.leaf())).collect();
            format!(
                "it does not serve the key store, which has {}.",
                leaves.join(" and ")
            )
        }
    };
    let message = format!("{message} Have it reload its files.");
    Some(Fault {
        code: "NOT_SERVED",
        message,
    })
}

fn wrong_date(certificate: &Certificate) -> Option<String> {
    let now = SystemTime::now();
    let (fault, time) = match (certificate.not_before(), certificate.not_after()) {
        (_, end) if now > end => ("expired on", end),
        (start, _) if now < start => ("is not valid until", start),
        _ => return None,
    };
    Some(format!(
        "certificate {} {fault} {}.",
        title(certificate),
        timestamp(time)
    ))
}

fn title(certificate: &Certificate) -> String {
    format!(
        "{} (serial {})",
        certificate.subject(),
        certificate.serial()
    )
}
