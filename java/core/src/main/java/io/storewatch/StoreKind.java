package io.storewatch;

import java.util.Locale;

/** What a watched file is to its bundle. */
public enum StoreKind {
    /** Private keys and their chains. */
    KEY_STORE,
    /** Trusted certificates. */
    TRUST_STORE,
    /** Certificate revocation lists. */
    REVOCATION_LIST,
    /** A plain {@link WatchedFile}. */
    FILE;

    /** The name in JSON and over JMX, such as {@code key_store}. */
    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The name in a message, such as {@code key store}. */
    String inWords() {
        return label().replace('_', ' ');
    }
}
