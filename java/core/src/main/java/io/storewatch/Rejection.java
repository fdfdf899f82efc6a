package io.storewatch;

/** Why the revocation lists turn a chain away. */
final class Rejection {
    final String message;
    /** Nothing in the chain is revoked, but strict revocation finds no current list for some of it. */
    final boolean lacksList;

    Rejection(String message, boolean lacksList) {
        this.message = message;
        this.lacksList = lacksList;
    }
}
