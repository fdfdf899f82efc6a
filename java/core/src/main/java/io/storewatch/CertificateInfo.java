package io.storewatch;

import java.time.Instant;

/** A certificate, as a {@link Status} describes it. */
public final class CertificateInfo {
    private final String subject;
    private final String issuer;
    private final String serial;
    private final String fingerprint;
    private final Instant expiry;
    private final byte[] der;

    CertificateInfo(String subject, String issuer, String serial, String fingerprint, Instant expiry, byte[] der) {
        this.subject = subject;
        this.issuer = issuer;
        this.serial = serial;
        this.fingerprint = fingerprint;
        this.expiry = expiry;
        this.der = der;
    }

    /** Returns the subject, such as {@code CN=broker-1,O=Example}. */
    public String subject() {
        return subject;
    }

    /** Returns the issuer, in the same form as the subject. */
    public String issuer() {
        return issuer;
    }

    /** Returns the serial number, such as {@code 4f:a2}. */
    public String serial() {
        return serial;
    }

    /** Returns the SHA-256 hash of the DER, in the same form as the serial number. */
    public String fingerprint() {
        return fingerprint;
    }

    /** Returns the end of the validity period. */
    public Instant expiry() {
        return expiry;
    }

    /** Returns a copy of the certificate's encoding. */
    public byte[] der() {
        return der.clone();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof CertificateInfo && ((CertificateInfo) other).fingerprint.equals(fingerprint);
    }

    @Override
    public int hashCode() {
        return fingerprint.hashCode();
    }

    @Override
    public String toString() {
        return subject + " (serial " + serial + ")";
    }
}
