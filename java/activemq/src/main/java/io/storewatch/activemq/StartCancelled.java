package io.storewatch.activemq;

/**
 * Unwinds the start of a broker that another is to replace. It is an error because ActiveMQ would log an exception as a
 * failure to start, which this is not.
 */
final class StartCancelled extends Error {
    private static final long serialVersionUID = 1L;

    StartCancelled() {
        super("the broker is being replaced by one that was built from newer files");
    }
}
