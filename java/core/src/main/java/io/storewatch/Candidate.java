package io.storewatch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the library tells of a generation that has passed its checks, and is yet to be built in the JVM. */
final class Candidate {
    /** Unlike the number, this tells apart candidates that never served. */
    long id;

    long number;
    boolean forced;
    Content keys;
    Content trust;
    /** The aliases of the keys for each host name. Empty unless there are several keys, and they have changed. */
    final Map<String, List<String>> serverNames = new HashMap<>();

    /** The handle of the bundle's revocation lists, and the edition that this has; both are 0 if none is enforced. */
    long lists;

    long edition;
    boolean strictRevocation;
    /** The certificates of the trust store that a revocation has put out of trust. */
    List<byte[]> distrusted;

    List<String> warnings;

    /** Where the JVM finds a store. The library sends these names. */
    enum Form {
        ABSENT,
        UNCHANGED,
        READ_BY_JVM,
        ENTRIES
    }

    /** One store of a candidate. */
    static final class Content {
        Form form;
        /** Names the JVM's own reading. */
        long token;

        Entries entries = new Entries();
        boolean fromJks;
    }
}
