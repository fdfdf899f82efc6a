package org.slf4j.impl;

import io.storewatch.agent.StandardError;
import org.slf4j.ILoggerFactory;

/** SLF4J looks its back end up under this name. Only the agent's own copy of SLF4J can see this class. */
public final class StaticLoggerBinder {
    private static final StaticLoggerBinder SINGLETON = new StaticLoggerBinder();

    private StaticLoggerBinder() {}

    public static StaticLoggerBinder getSingleton() {
        return SINGLETON;
    }

    public ILoggerFactory getLoggerFactory() {
        return name -> StandardError.LOG;
    }
}
