package io.storewatch;

/**
 * Why a store was refused or a call failed. Names and numbers never change; new ones may be added.
 *
 * <p>Below 100 the call failed, from 100 a file could not be read, from 200 it could not be parsed, and from 300 its
 * content was refused.
 */
public enum ErrorCode {
    /** An argument is missing or out of range. */
    INVALID_ARGUMENT(1),
    /** The reloader, bundle or file is closed. */
    CLOSED(2),
    /** A call that waits for callbacks was made from a callback. */
    INSIDE_CALLBACK(3),
    /** A wait ran out: a mount hangs, a writer does not finish, or a callback does not return. */
    TIMED_OUT(4),
    /** A reload or role callback of the host failed. */
    CALLBACK_FAILED(5),
    /** The operating system refused a thread or a descriptor, or the library did not load. */
    UNAVAILABLE(6),
    /** A fault in storewatch itself. */
    INTERNAL(7),
    /** The path leads to no file. */
    NOT_FOUND(100),
    /** The process may not read the file. */
    PERMISSION_DENIED(101),
    /** The path leads to a pipe, socket or device, or to a folder where a file is needed. */
    NOT_A_REGULAR_FILE(102),
    /** Reading failed for another reason. */
    READ_FAILED(103),
    /** The content is not a store, or is damaged. */
    MALFORMED(200),
    /** The file is empty or cut short. */
    TRUNCATED(201),
    /** A password is wrong or missing. */
    WRONG_PASSWORD(202),
    /** The format or an algorithm is known, but not supported. */
    UNSUPPORTED(203),
    /** The file is past one of the stated limits. */
    LIMIT_EXCEEDED(204),
    /** The file holds a signing request where a certificate should be. */
    SIGNING_REQUEST(205),
    /** A key store holds no private key. */
    NO_KEY(300),
    /** A key has no certificate, or a trust store has none. */
    NO_CERTIFICATE(301),
    /** The key and the certificate are from different pairs. */
    KEY_MISMATCH(302),
    /** A new certificate or revocation list has expired. */
    EXPIRED(303),
    /** A new certificate or revocation list is not valid yet. */
    NOT_YET_VALID(304),
    /** The store has no entry of the chosen alias. */
    ALIAS_NOT_FOUND(305),
    /** No authority of the bundle signed the revocation list. */
    UNTRUSTED_LIST(306),
    /** The revocation list is older than the one in service. */
    OLDER_LIST(307),
    /** A {@code validate} callback of the host refused the candidate, or the JVM's TLS cannot use it. */
    REJECTED(308),
    /** The renewal would break peers that work with the certificate in service. */
    UNSAFE_RENEWAL(309),
    /** The key store lacks a name, a usage, a lifetime or a verified chain that is required. */
    UNMET_REQUIREMENT(310),
    /** The change is good, but waits until other nodes are ready for it. It is not counted as a failure. */
    HELD(311);

    private final int number;

    ErrorCode(int number) {
        this.number = number;
    }

    /** Returns the number that C uses for this code. It is never 0. */
    public int number() {
        return number;
    }

    static ErrorCode of(long number) {
        for (ErrorCode code : values()) {
            if (code.number == number) {
                return code;
            }
        }
        return INTERNAL;
    }
}
