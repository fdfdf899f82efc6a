//! The check of a peer's signature in a handshake, which all our verifiers leave to rustls.

/// The methods of a verifier that has the provider's algorithms in its field `algorithms`.
///
/// It is a macro because rustls has the same methods in two unrelated traits.
macro_rules! verify_signatures {
    () => {
        verify_signatures!(verify_tls12_signature);
        verify_signatures!(verify_tls13_signature);

        fn supported_verify_schemes(&self) -> Vec<rustls::SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
    ($method:ident) => {
        fn $method(
            &self,
            message: &[u8],
            certificate: &rustls::pki_types::CertificateDer<'_>,
            signature: &rustls::DigitallySignedStruct,
        ) -> Result<rustls::client::danger::HandshakeSignatureValid, rustls::Error> {
            rustls::crypto::$method(message, certificate, signature, &self.algorithms)
        }
    };
}

pub(super) use verify_signatures;
