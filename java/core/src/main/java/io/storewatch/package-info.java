/**
 * Reloads TLS key stores and trust stores from disk, and keeps the last good one in service.
 *
 * <p>Start with {@link io.storewatch.Reloader}. Builders are for one thread; everything else is safe to share.
 */
package io.storewatch;
