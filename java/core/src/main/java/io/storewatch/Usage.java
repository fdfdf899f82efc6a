package io.storewatch;

/** A part in a TLS handshake, and the extended key usage that a certificate needs for it. */
public enum Usage {
    /** It accepts connections, which takes {@code serverAuth}. */
    SERVER,
    /** It shows its certificate to servers, which takes {@code clientAuth}. */
    CLIENT
}
