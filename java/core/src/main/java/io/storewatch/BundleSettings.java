package io.storewatch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** What the library needs to know to register a bundle. */
final class BundleSettings {
    String name;
    boolean primaryOnly;
    boolean lenientStart;
    boolean strict;
    boolean strictRevocation;
    boolean disconnect;
    Path lastGoodDir;
    Duration handover;
    List<Usage> plays;
    List<String> requiredNames;
    List<Usage> requiredUsages;
    boolean requiresVerifiedChain;
    /** The sources of each store, and none for a store that the bundle lacks. */
    List<Source> keyStore;

    List<Source> trustStore;
    List<Source> revocationList;
    Callback<Candidate> prepare;
    /** This and the callbacks below are given the id of a generation. */
    Callback<Long> commit;

    final List<Callback<Long>> checks = new ArrayList<>();
    final List<Callback<Long>> callbacks = new ArrayList<>();

    /** One file, folder or array of bytes. */
    static final class Source {
        final Store store;
        /** Null for revocation lists, which the JVM never reads. */
        final JvmReader reader;

        Source(Store store, JvmReader reader) {
            this.store = store;
            this.reader = reader;
        }
    }
}
