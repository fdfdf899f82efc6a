package io.storewatch;

import java.util.ArrayList;
import java.util.List;

/** The keys and certificates of a store in DER, as they pass between the library and the JVM. */
final class Entries {
    final List<Key> keys = new ArrayList<>();
    final List<Trusted> trusted = new ArrayList<>();

    void wipe() {
        for (Key key : keys) {
            Secrets.wipe(key.pkcs8);
        }
    }

    static final class Key {
        final String alias;
        /** Null if the key cannot leave its provider. */
        final byte[] pkcs8;

        final List<byte[]> chain;

        Key(String alias, byte[] pkcs8, List<byte[]> chain) {
            this.alias = alias;
            this.pkcs8 = pkcs8;
            this.chain = chain;
        }
    }

    static final class Trusted {
        final String alias;
        final byte[] der;

        Trusted(String alias, byte[] der) {
            this.alias = alias;
            this.der = der;
        }
    }
}
