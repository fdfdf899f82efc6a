package io.storewatch.artemis;

/**
 * Keeps a service file that names this class working.
 *
 * @deprecated Use {@link ReloadingOpenSslContextFactory}.
 */
@Deprecated
public final class OpenSslWarning extends ReloadingOpenSslContextFactory {
    /** For the service loader. */
    public OpenSslWarning() {}
}
