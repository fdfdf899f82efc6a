/**
 * storewatch for Artemis. The broker finds the factories by itself; {@link io.storewatch.artemis.StorewatchPlugin} is
 * for backups.
 */
package io.storewatch.artemis;
