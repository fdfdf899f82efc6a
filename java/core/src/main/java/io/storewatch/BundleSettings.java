package io.storewatch;

import java.util.ArrayList;
import java.util.List;

/** What the library needs to know to register a bundle. */
final class BundleSettings {
    String name;
    boolean primaryOnly;
    boolean lenientStart;
    Store keyStore;
    JvmReader keyReader;
    Store trustStore;
    JvmReader trustReader;
    Store revocationList;
    Callback<Candidate> prepare;
    /** This and the callbacks below are given the id of a generation. */
    Callback<Long> commit;

    final List<Callback<Long>> checks = new ArrayList<>();
    final List<Callback<Long>> callbacks = new ArrayList<>();
}
