package io.storewatch;

import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSessionContext;

/** Gives the contexts of a source, and carries the session timeout and cache size over from each to the next. */
final class SessionSettings implements Supplier<SSLContext> {
    private final Supplier<SSLContext> source;
    private volatile SSLContext last;

    SessionSettings(Supplier<SSLContext> source) {
        this.source = source;
        this.last = source.get();
    }

    static void copy(SSLContext from, SSLContext to) {
        try {
            copy(from.getServerSessionContext(), to.getServerSessionContext());
            copy(from.getClientSessionContext(), to.getClientSessionContext());
        } catch (UnsupportedOperationException e) {
            Log.LOG.debug("The TLS provider has no session settings to keep.", e);
        }
    }

    @Override
    public SSLContext get() {
        SSLContext current = source.get();
        return current.equals(last) ? current : moveOn();
    }

    private synchronized SSLContext moveOn() {
        SSLContext next = source.get();
        if (!next.equals(last)) {
            copy(last, next);
            last = next;
        }
        return next;
    }

    private static void copy(SSLSessionContext from, SSLSessionContext to) {
        if (from != null && to != null) {
            to.setSessionCacheSize(from.getSessionCacheSize());
            to.setSessionTimeout(from.getSessionTimeout());
        }
    }
}
