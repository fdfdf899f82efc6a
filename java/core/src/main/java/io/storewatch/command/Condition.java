package io.storewatch.command;

import java.util.Locale;

/** What an operator can require of an authority. */
enum Condition {
    ALL_TRUST,
    NONE_USES;

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    String option() {
        return "--" + label().replace('_', '-');
    }
}
