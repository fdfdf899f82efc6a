package io.storewatch;

import java.util.List;

/** The certificates of a key store and a trust store. */
public final class Inventory {
    /** In the order of the leaves. */
    final List<Chain> chains;

    private final List<CertificateInfo> leaves;
    private final List<CertificateInfo> authorities;

    Inventory(List<CertificateInfo> leaves, List<CertificateInfo> authorities, List<Chain> chains) {
        this.chains = chains;
        this.leaves = List.copyOf(leaves);
        this.authorities = List.copyOf(authorities);
    }

    /** Returns the certificate of each key. */
    public List<CertificateInfo> leaves() {
        return leaves;
    }

    /** Returns the trusted certificates. */
    public List<CertificateInfo> authorities() {
        return authorities;
    }

    /** What goes with a leaf. */
    static final class Chain {
        /** As DER, the leaf first. */
        final List<byte[]> certificates;
        /** The fingerprint of the trusted authority that it leads to, or null. */
        final String authority;

        Chain(List<byte[]> certificates, String authority) {
            this.certificates = certificates;
            this.authority = authority;
        }
    }
}
