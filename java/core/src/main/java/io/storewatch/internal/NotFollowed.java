package io.storewatch.internal;

/**
 * The endings of those reasons for not following a store which leave nothing newer on disk. Adapters write them, and
 * the commands recognize them in the answers of nodes of any release, so they must not change.
 */
public final class NotFollowed {
    /** The store has no file which could be newer. */
    public static final String IS_TEXT = " is given as text, so there is no file to follow.";
    /** The store's file is followed, but not its password. */
    public static final String PASSWORD_REMEDY =
            ", so a new password needs a restart. Give it as ${dir:FOLDER:FILE} to have it followed.";
    /** A security provider holds the store, which is on no disk. */
    public static final String IS_IN_PROVIDER = ", and is loaded once. Restart to load it again.";

    private NotFollowed() {}

    /** Returns whether the host may serve something other than what is on disk, unknown to storewatch. */
    public static boolean mayBeStale(String reason) {
        return !reason.endsWith(IS_TEXT) && !reason.endsWith(IS_IN_PROVIDER) && !reason.endsWith(PASSWORD_REMEDY);
    }
}
