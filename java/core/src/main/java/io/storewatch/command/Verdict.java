package io.storewatch.command;

import java.security.cert.X509Certificate;
import java.util.List;

/** Whether one condition holds for one authority. */
final class Verdict {
    final Condition condition;
    final X509Certificate authority;
    /** Why it does not hold, or cannot be known to. */
    final List<Finding> objections;

    Verdict(Condition condition, X509Certificate authority, List<Finding> objections) {
        this.condition = condition;
        this.authority = authority;
        this.objections = objections;
    }

    boolean holds() {
        return objections.isEmpty();
    }
}
