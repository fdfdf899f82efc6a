package io.storewatch.agent;

import io.storewatch.StoreKind;
import java.lang.ref.WeakReference;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** Finds out which of the agent's managers are inside one that the program has wrapped around them. */
final class Managers {
    private static final String CORE = "io.storewatch.";
    private static final ThreadLocal<Set<Follower<?>>> PROBED = new ThreadLocal<>();
    private static final ThreadLocal<Map<StoreKind, WeakReference<Follower<?>>>> LAST_HANDED_OUT =
            ThreadLocal.withInitial(() -> new EnumMap<>(StoreKind.class));

    private Managers() {}

    /** Whether the class is in the package of the core, in any class loader. */
    static boolean isOfCore(String className) {
        return className.startsWith(CORE) && className.indexOf('.', CORE.length()) < 0;
    }

    /** The JDK's own managers and those of a bundle never hold one of the agent's. */
    static boolean mayWrap(Object manager) {
        return !Jdk.owns(manager) && !isOfCore(manager.getClass().getName());
    }

    /** Says that a factory has given this thread a manager. Null stands for one of the JDK's. */
    static void handedOut(StoreKind kind, Follower<?> follower) {
        TakenAuthorities.forget();
        LAST_HANDED_OUT.get().put(kind, new WeakReference<>(follower));
    }

    /** Returns what this thread was last given and has not put into a context since, or null. */
    static Follower<?> takeLastHandedOut(StoreKind kind) {
        WeakReference<Follower<?>> last = LAST_HANDED_OUT.get().remove(kind);
        return last == null ? null : last.get();
    }

    /** Asks a wrapper a question that changes nothing, and returns the managers that it passes the question on to. */
    static Set<Follower<?>> reachedBy(Runnable question) {
        Set<Follower<?>> reached = new LinkedHashSet<>();
        PROBED.set(reached);
        try {
            question.run();
        } catch (RuntimeException | AssertionError | LinkageError e) {
            StandardError.LOG.debug("A wrapper need not answer what a handshake never asks.", e);
        } finally {
            PROBED.remove();
        }
        return reached;
    }

    /** Returns whether the call that has reached this manager is such a question. */
    static boolean answersProbe(Follower<?> follower) {
        Set<Follower<?>> reached = PROBED.get();
        if (reached != null) {
            reached.add(follower);
        }
        return reached != null;
    }
}
