package io.storewatch.internal;

/** The connection behind an engine, as only its host knows it. Neither method may block. */
public interface HostConnection {
    /** Stands for a connection of which nothing more is known than its engine says. */
    HostConnection UNKNOWN = () -> {};

    /** Closes it after its engine has been cut off, so that the host lets go of what it holds for that peer. */
    void close();

    /** Whether the host has closed it without a word to its engine. */
    default boolean isClosed() {
        return false;
    }
}
