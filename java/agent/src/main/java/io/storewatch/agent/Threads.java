package io.storewatch.agent;

/** Makes the agent's threads. */
final class Threads {
    private Threads() {}

    /** A thread of the program may start it, and must not pass on its class loader or its thread-local values. */
    static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(null, task, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(Threads.class.getClassLoader());
        return thread;
    }
}
