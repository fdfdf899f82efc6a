package io.storewatch;

import java.util.List;

/** What the library tells of a generation that has passed its checks, and is yet to be built in the JVM. */
final class Candidate {
    /** Unlike the number, this tells apart candidates that never served. */
    long id;

    long number;
    Content keys;
    Content trust;
    /** The certificates of the trust store that a revocation has put out of trust. */
    List<byte[]> distrusted;

    List<byte[]> lists;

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
