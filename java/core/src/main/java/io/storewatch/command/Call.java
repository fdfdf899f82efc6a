package io.storewatch.command;

import java.io.IOException;
import javax.management.JMException;
import javax.management.MBeanServerConnection;

/** What is asked of each node, with an answer of the type {@code T} even from a node that fails. */
interface Call<T> {
    /** Why a node gave no answer. The names are printed as error codes. */
    enum Failure {
        UNREACHABLE,
        TIMED_OUT,
        ACCESS_DENIED,
        CALL_FAILED
    }

    T ask(String node, MBeanServerConnection server) throws IOException, JMException;

    /** {@code cause} is null after a timeout. */
    T failed(String node, Failure failure, String cause);
}
