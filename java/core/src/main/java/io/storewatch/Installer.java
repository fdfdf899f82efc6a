package io.storewatch;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.TrustManager;

/**
 * Puts one bundle's generations into service in the JVM. All the work is done while a candidate can still be refused,
 * so that the swap is one write.
 */
final class Installer {
    private final TlsOptions options;
    private final JvmReader keyReader;
    private final JvmReader trustReader;
    private volatile Generation prepared;
    private volatile Generation current;

    Installer(TlsOptions options, JvmReader keyReader, JvmReader trustReader) {
        this.options = options;
        this.keyReader = keyReader;
        this.trustReader = trustReader;
    }

    Generation current() {
        return current;
    }

    /** Tells a callback of the host about the generation that the library names. */
    Callback<Long> byId(Callback<? super Generation> callback) {
        return id -> callback.accept(find(id));
    }

    void prepare(Candidate candidate) {
        try {
            prepared = build(candidate, current);
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw new StorewatchException(
                    ErrorCode.REJECTED,
                    "the JVM cannot use it (" + e + "). Check the TLS options and the JVM's security providers.",
                    e);
        }
    }

    /** Either fails and changes nothing, or swaps. The settings that the host made for sessions are kept. */
    synchronized void commit(long id) {
        Generation next = find(id);
        if (current != null) {
            copySessionSettings(current.sslContext(), next.sslContext());
        }
        current = next;
    }

    private Generation find(long id) {
        Generation serving = current;
        Generation found = serving != null && serving.id == id ? serving : prepared;
        if (found == null || found.id != id) {
            throw new StorewatchException(ErrorCode.INTERNAL, "the generation is unknown to the JVM. Reload again.");
        }
        return found;
    }

    private Generation build(Candidate candidate, Generation base) throws GeneralSecurityException, IOException {
        Material keys = material(candidate.keys, keyReader, base == null ? null : base.keys);
        Material trust = material(candidate.trust, trustReader, base == null ? null : base.trust);
        Set<ByteBuffer> distrusted = new HashSet<>();
        for (byte[] der : candidate.distrusted) {
            distrusted.add(ByteBuffer.wrap(der));
        }
        List<X509CRL> lists = candidate.lists == null ? base.revocationLists() : lists(candidate.lists);

        KeyManager[] keyManagers = base != null && keys == base.keys ? base.keyManagers() : options.keyManagers(keys);
        TrustManager[] trustManagers = base != null && trust == base.trust && lists.equals(base.revocationLists())
                ? base.trustManagers()
                : RevocationCheck.trustManagers(options, trust == null ? null : trust.store, lists, distrusted);
        SSLContext context = options.context(keyManagers, trustManagers);
        return new Generation(candidate.id, candidate.number, keys, trust, lists, keyManagers, trustManagers, context);
    }

    private static Material material(Candidate.Content content, JvmReader reader, Material inService)
            throws GeneralSecurityException, IOException {
        if (content.form == Candidate.Form.ABSENT) {
            return null;
        }
        if (content.form == Candidate.Form.UNCHANGED) {
            return inService;
        }
        return content.form == Candidate.Form.READ_BY_JVM
                ? reader.reading(content.token)
                : Material.of(content.entries, content.fromJks);
    }

    private static List<X509CRL> lists(List<byte[]> encoded) throws GeneralSecurityException {
        List<X509CRL> lists = new ArrayList<>();
        for (byte[] der : encoded) {
            lists.add((X509CRL) CertificateFactory.getInstance("X.509").generateCRL(new ByteArrayInputStream(der)));
        }
        return List.copyOf(lists);
    }

    private static void copySessionSettings(SSLContext from, SSLContext to) {
        try {
            copy(from.getServerSessionContext(), to.getServerSessionContext());
            copy(from.getClientSessionContext(), to.getClientSessionContext());
        } catch (UnsupportedOperationException e) {
            Log.LOG.debug("The TLS provider has no session settings to keep.", e);
        }
    }

    private static void copy(SSLSessionContext from, SSLSessionContext to) {
        if (from != null && to != null) {
            to.setSessionCacheSize(from.getSessionCacheSize());
            to.setSessionTimeout(from.getSessionTimeout());
        }
    }
}
