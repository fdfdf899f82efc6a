package io.storewatch.agent;

import java.security.cert.Certificate;
import java.util.Arrays;
import java.util.List;

/** The certificates that a thread has last taken out of a named file. A copy that is made of them follows nothing. */
final class TakenAuthorities {
    private static final ThreadLocal<TakenAuthorities> LAST = new ThreadLocal<>();

    private final NamedFile file;
    private final List<Certificate> certificates;

    private TakenAuthorities(NamedFile file, List<Certificate> certificates) {
        this.file = file;
        this.certificates = certificates;
    }

    static void note(NamedFile file, Certificate... certificates) {
        LAST.set(new TakenAuthorities(file, Arrays.asList(certificates)));
    }

    /** What the JDK's own factories have read is no copy. */
    static void forget() {
        LAST.remove();
    }

    /** Returns the file from which this thread has just taken the certificate, or null. */
    static NamedFile sourceOf(Certificate certificate) {
        TakenAuthorities last = LAST.get();
        return last != null && last.certificates.contains(certificate) ? last.file : null;
    }
}
