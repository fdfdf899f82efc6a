/**
 * storewatch for ActiveMQ Classic: {@link io.storewatch.activemq.ReloadingSslContext} follows the stores, and {@link
 * io.storewatch.activemq.StorewatchPlugin} follows the broker's role and its XML.
 */
package io.storewatch.activemq;
