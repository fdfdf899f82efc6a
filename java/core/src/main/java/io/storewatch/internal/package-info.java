/** What storewatch's own broker adapters share. It is not API, and may change in any release. */
package io.storewatch.internal;
