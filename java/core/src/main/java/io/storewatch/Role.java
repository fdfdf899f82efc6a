package io.storewatch;

/** Whether a reloader runs its primary-only callbacks. Both roles follow and check their files. */
public enum Role {
    /** Every callback runs. A reloader starts in this role. */
    PRIMARY,
    /** Primary-only callbacks wait for {@link Reloader#promote()}. */
    STANDBY
}
