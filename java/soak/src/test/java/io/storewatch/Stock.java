package io.storewatch;

import static io.storewatch.Soak.PASSWORD;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Stores;
import java.math.BigInteger;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** Good and bad stores in each format, made once. No bad key store holds the certificate of a good one. */
final class Stock {
    private static final int EACH_FORMAT = 4;

    final Authority authority = Authority.create("soak");
    final Shelf keyStores = new Shelf();
    final Shelf trustStores = new Shelf();
    /** The one certificate in the bad stores that only the host's own check refuses. */
    private final Authority unwanted = Authority.create("unwanted");

    /** The bytes of a good store, and the serial that tells it from the others. */
    @SuppressWarnings("ArrayRecordComponent") // They are never compared.
    record Good(byte[] bytes, BigInteger serial, boolean isPem) {}

    /** The stores of one kind. */
    static final class Shelf {
        private final List<Good> good = new ArrayList<>();
        private final List<byte[]> bad = new ArrayList<>();

        Good good(Random random) {
            return good.get(random.nextInt(good.size()));
        }

        byte[] bad(Random random) {
            return bad.get(random.nextInt(bad.size()));
        }

        boolean isGood(BigInteger serial) {
            return good.stream().anyMatch(store -> store.serial.equals(serial));
        }

        private void addDamaged(byte[] whole) {
            bad.add(Arrays.copyOf(whole, whole.length - 40));
            bad.add(Arrays.copyOf(whole, 100));
        }
    }

    Stock() {
        for (String format : List.of("PKCS12", "JKS", "PEM")) {
            for (int i = 0; i < EACH_FORMAT; i++) {
                Identity identity = authority.issue();
                Authority other = Authority.create("other-" + format + i);
                BigInteger otherSerial = other.certificate().getSerialNumber();
                boolean isPem = format.equals("PEM");
                keyStores.good.add(new Good(keyStore(format, identity), identity.serial(), isPem));
                trustStores.good.add(new Good(trustStore(format, authority, other), otherSerial, isPem));
            }
            addBad(format);
        }
        keyStores.bad.add(authority.issue().pkcs12("another password"));
        keyStores.bad.add(authority.issue().chainPem());
        trustStores.bad.add(Stores.trustStore("JKS", "another password", Authority.create("stranger")));
        for (Shelf shelf : List.of(keyStores, trustStores)) {
            shelf.bad.add(new byte[0]);
            shelf.bad.add(new byte[4096]);
        }
    }

    /** The host's own check. */
    void refuseUnwanted(Generation candidate) throws KeyStoreException {
        BigInteger serial = unwanted.certificate().getSerialNumber();
        if (serials(candidate.keyStore()).contains(serial)
                || serials(candidate.trustStore()).contains(serial)) {
            throw new KeyStoreException("this certificate is not wanted");
        }
    }

    static Set<BigInteger> serials(KeyStore store) throws KeyStoreException {
        Set<BigInteger> serials = new HashSet<>();
        for (String alias : Collections.list(store.aliases())) {
            serials.add(((X509Certificate) store.getCertificate(alias)).getSerialNumber());
        }
        return serials;
    }

    /** Any of these fails a handshake or shows a foreign serial if it is ever served. */
    private void addBad(String format) {
        Instant tomorrow = Instant.now().plus(Duration.ofDays(1));
        Identity early = authority
                .leaf()
                .valid(tomorrow, tomorrow.plus(Duration.ofDays(1)))
                .issue();
        Identity expired = authority.leaf().expired().issue();
        Identity mismatched = authority.issue().withKeyOf(expired);
        for (Identity identity : List.of(early, expired, mismatched, unwanted.identity())) {
            keyStores.bad.add(keyStore(format, identity));
        }
        keyStores.addDamaged(keyStore(format, authority.issue()));
        trustStores.bad.add(trustStore(format, unwanted));
        trustStores.addDamaged(trustStore(format, Authority.create("first"), Authority.create("second")));
    }

    private static byte[] keyStore(String format, Identity identity) {
        return switch (format) {
            case "PKCS12" -> identity.pkcs12(PASSWORD);
            case "JKS" -> identity.jks(PASSWORD);
            default -> identity.pem();
        };
    }

    private static byte[] trustStore(String format, Authority... authorities) {
        return format.equals("PEM") ? Stores.pem(authorities) : Stores.trustStore(format, PASSWORD, authorities);
    }
}
