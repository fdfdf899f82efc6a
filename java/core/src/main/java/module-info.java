/** Reloads TLS key stores and trust stores from disk, and keeps the last good one in service. */
@SuppressWarnings("requires-automatic") // SLF4J is a real module from version 2 on, under the same name.
module io.storewatch {
    requires java.management;
    requires static java.rmi; // For the commands alone, which run from the class path.
    requires org.slf4j;

    exports io.storewatch;
}
