package io.storewatch.activemq;

import io.storewatch.activemq.ActiveMqInternals.Cancellation;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.broker.LockableServiceSupport;
import org.apache.activemq.broker.Locker;
import org.apache.activemq.store.PersistenceAdapter;

/** A store's own locker, whose wait for the lock can be cancelled without touching a store that has the lock. */
final class CancellableLocker implements Locker {
    private final Locker locker;
    private final Cancellation cancellation;
    private final long leastWaitMs;
    private final Runnable onLocked;
    private Thread waiter;
    private boolean cancelled;
    private boolean locked;

    private CancellableLocker(Locker locker, long leastWaitMs, Runnable onLocked) {
        this.locker = locker;
        this.cancellation = ActiveMqInternals.cancellationOf(locker);
        this.leastWaitMs = leastWaitMs;
        this.onLocked = onLocked;
    }

    /**
     * Puts one in front of the store's locker, and returns it, or null if the store takes no lock.
     *
     * @param continuesWait whether the previous broker was waiting for the lock when it was discarded
     */
    static CancellableLocker install(PersistenceAdapter store, boolean continuesWait, Runnable onLocked)
            throws IOException {
        if (!(store instanceof LockableServiceSupport) || !((LockableServiceSupport) store).isUseLock()) {
            return null;
        }
        LockableServiceSupport lockable = (LockableServiceSupport) store;
        Locker own = lockable.getLocker();
        // A new locker that succeeds at once does not know that there was a holder, which may still be writing.
        boolean owesWait = continuesWait && ActiveMqInternals.waitsForLastHolder(own);
        CancellableLocker cancellable =
                new CancellableLocker(own, owesWait ? lockable.getLockKeepAlivePeriod() : 0, onLocked);
        lockable.setLocker(cancellable);
        return cancellable;
    }

    boolean canCancel() {
        return cancellation != Cancellation.UNKNOWN;
    }

    synchronized boolean hadLock() {
        return locked;
    }

    /** Makes the wait end with {@link StartCancelled}, if the locker is asleep between two attempts just now. */
    synchronized void tryCancel() throws Exception {
        if (!canCancel() || waiter == null || waiter.getState() != Thread.State.TIMED_WAITING) {
            return;
        }
        cancelled = true;
        if (cancellation == Cancellation.STOP_AND_INTERRUPT) {
            locker.stop();
        }
        waiter.interrupt();
    }

    @Override
    public void start() throws Exception {
        long began = System.nanoTime();
        Exception failure = null;
        synchronized (this) {
            waiter = Thread.currentThread();
        }
        try {
            locker.start();
        } catch (Exception e) {
            failure = e;
        }
        endWait(failure);
        long leftMs = leastWaitMs - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
        if (leftMs > 0) {
            Thread.sleep(leftMs);
            if (!locker.keepAlive()) {
                throw new StartCancelled();
            }
        }
        onLocked.run();
    }

    @Override
    public void stop() throws Exception {
        synchronized (this) {
            if (cancelled && !locked) {
                return;
            }
        }
        locker.stop();
    }

    @Override
    public boolean keepAlive() throws IOException {
        return locker.keepAlive();
    }

    @Override
    public void setLockAcquireSleepInterval(long interval) {
        locker.setLockAcquireSleepInterval(interval);
    }

    @Override
    public void setName(String name) {
        locker.setName(name);
    }

    @Override
    public void setFailIfLocked(boolean failIfLocked) {
        locker.setFailIfLocked(failIfLocked);
    }

    @Override
    public void setLockable(LockableServiceSupport lockable) {
        // The store's own locker was told when it was set.
    }

    @Override
    public void configure(PersistenceAdapter store) {
        // Likewise, and doing it again would undo settings such as the directory of the lock.
    }

    private synchronized void endWait(Exception failure) throws Exception {
        waiter = null;
        locked = failure == null;
        if (cancelled) {
            Thread.interrupted();
            throw new StartCancelled();
        }
        if (failure != null) {
            throw failure;
        }
    }
}
