package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.StorewatchException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.Collections;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSessionContext;

/** The bundle of one {@code sslContext} and its reloader. They are closed when their last holder releases them. */
final class FollowedStores {
    private volatile Reloader reloader;
    private volatile Bundle bundle;
    private int holders = 1;
    private boolean contextHandedOut;

    /** Describes the stores, and registers them. */
    interface Loader {
        Bundle load(Bundle.Builder builder) throws IOException, GeneralSecurityException;
    }

    FollowedStores(ReloaderOptions options, Loader loader) throws IOException, GeneralSecurityException {
        open(options, loader);
    }

    Reloader reloader() {
        return reloader;
    }

    Bundle bundle() {
        return bundle;
    }

    synchronized SSLContext sslContext() {
        contextHandedOut = true;
        return bundle.sslContext();
    }

    synchronized FollowedStores retain() {
        holders++;
        return this;
    }

    void release() {
        synchronized (this) {
            if (--holders > 0) {
                return;
            }
        }
        reloader.close();
    }

    /** Loads the stores again, under the first MBean names that are free, unless somebody has their context. */
    synchronized void reopen(ReloaderOptions options, Loader loader) {
        if (contextHandedOut) {
            return;
        }
        Reloader old = reloader;
        try {
            open(options, loader);
            old.close();
        } catch (StorewatchException | IOException | GeneralSecurityException e) {
            LOG.debug("The stores keep the MBeans that they have.", e);
        }
    }

    /** A resumed session repeats its old server name, and ActiveMQ's own context would start with no sessions. */
    void forgetClientSessions() {
        SSLSessionContext sessions = bundle.sslContext().getClientSessionContext();
        for (byte[] id : Collections.list(sessions.getIds())) {
            SSLSession session = sessions.getSession(id);
            if (session != null) {
                session.invalidate();
            }
        }
    }

    private void open(ReloaderOptions options, Loader loader) throws IOException, GeneralSecurityException {
        Reloader fresh = options.build("activemq-ssl");
        boolean loaded = false;
        try {
            bundle = loader.load(fresh.bundle("sslContext"));
            reloader = fresh;
            loaded = true;
        } finally {
            if (!loaded) {
                fresh.close();
            }
        }
    }
}
