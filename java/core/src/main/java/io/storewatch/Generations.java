package io.storewatch;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.TrustManager;

/**
 * The Java side of one bundle's generations. All the work is done while a candidate can still be refused, so that the
 * swap is one write.
 */
final class Generations {
    // How a store of a candidate is sent; src/jni/generation.rs writes these.
    private static final long ABSENT = 0;
    private static final long UNCHANGED = 1;
    private static final long READ_BY_JVM = 2;

    private final TlsOptions options;
    private final JvmReader keyReader;
    private final JvmReader trustReader;
    private volatile Generation candidate;
    private volatile Generation current;

    Generations(TlsOptions options, JvmReader keyReader, JvmReader trustReader) {
        this.options = options;
        this.keyReader = keyReader;
        this.trustReader = trustReader;
    }

    Generation current() {
        return current;
    }

    /** Tells a callback of the host about the generation that the library names. */
    Upcalls.Handler handler(Callback<? super Generation> callback) {
        return (in, out) -> callback.accept(find(in.number()));
    }

    void prepare(Wire.Reader in, Wire.Writer unused) {
        try {
            candidate = build(in, current);
        } catch (GeneralSecurityException | IOException e) {
            throw new StorewatchException(
                    ErrorCode.REJECTED,
                    "the JVM cannot use it (" + e + "). Check the TLS options and the JVM's security providers.",
                    e);
        }
    }

    /** Session settings that the host made on the lasting context go on to the next generation. */
    synchronized void swap(Wire.Reader in, Wire.Writer unused) {
        Generation next = find(in.number());
        try {
            if (current != null) {
                SSLContext from = current.sslContext();
                SSLContext to = next.sslContext();
                carryOver(from.getServerSessionContext(), to.getServerSessionContext());
                carryOver(from.getClientSessionContext(), to.getClientSessionContext());
            }
        } finally {
            current = next;
        }
    }

    private Generation find(long id) {
        Generation serving = current;
        Generation found = serving != null && serving.id == id ? serving : candidate;
        if (found == null || found.id != id) {
            throw new StorewatchException(ErrorCode.INTERNAL, "the generation is unknown to the JVM. Reload again.");
        }
        return found;
    }

    private Generation build(Wire.Reader in, Generation base) throws GeneralSecurityException, IOException {
        long id = in.number();
        long number = in.number();
        Material keys = material(in, keyReader, base == null ? null : base.keys);
        Material trust = material(in, trustReader, base == null ? null : base.trust);
        Set<ByteBuffer> distrusted = Set.copyOf(in.list(der -> ByteBuffer.wrap(der.bytes())));
        List<X509CRL> lists = in.flag() ? base.revocationLists() : lists(in);

        KeyManager[] keyManagers = base != null && keys == base.keys ? base.keyManagers() : options.keyManagers(keys);
        TrustManager[] trustManagers = base != null && trust == base.trust && lists.equals(base.revocationLists())
                ? base.trustManagers()
                : RevocationCheck.trustManagers(options, trust == null ? null : trust.store, lists, distrusted);
        SSLContext context = options.context(keyManagers, trustManagers);
        return new Generation(id, number, keys, trust, lists, keyManagers, trustManagers, context);
    }

    private static Material material(Wire.Reader in, JvmReader reader, Material inService)
            throws GeneralSecurityException, IOException {
        long form = in.number();
        if (form == ABSENT) {
            return null;
        }
        if (form == UNCHANGED) {
            return inService;
        }
        return form == READ_BY_JVM ? reader.reading(in.number()) : Material.read(in);
    }

    private static List<X509CRL> lists(Wire.Reader in) throws GeneralSecurityException {
        List<X509CRL> lists = new ArrayList<>();
        for (long left = in.number(); left > 0; left--) {
            lists.add((X509CRL)
                    CertificateFactory.getInstance("X.509").generateCRL(new ByteArrayInputStream(in.bytes())));
        }
        return List.copyOf(lists);
    }

    private static void carryOver(SSLSessionContext from, SSLSessionContext to) {
        if (from != null && to != null) {
            to.setSessionCacheSize(from.getSessionCacheSize());
            to.setSessionTimeout(from.getSessionTimeout());
        }
    }
}
