package io.storewatch.benchmarks;

import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLContext;

/** The same loopback TLS server for every contender: it asks for the context after each accept. */
final class Server {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long POLL_NANOS = 100_000;

    final Contender contender;
    final Folder folder;
    private final AtomicBoolean hasTurn = new AtomicBoolean();
    private final Callable<SSLContext> contexts;
    private final Client client;
    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private volatile long lastAskedAt;

    /** Whether a connection got the new store, and how long after the rename it was given its context. */
    record Probe(boolean hit, long nanos) {}

    Server(Contender contender, Folder folder) throws Exception {
        this.contender = contender;
        this.folder = folder;
        this.contexts = contender.start(folder, hasTurn);
        this.client = new Client(folder);
        new Thread(this::serve, "server").start();
        served();
    }

    /** Rotates, and returns the nanoseconds until the context is another. Polling adds up to 0.2 ms. */
    long timeRotation() throws Exception {
        BigInteger before = served();
        SSLContext old = beginTurn();
        long start = folder.rotate();
        long nanos = awaitOtherThan(old) - start;
        endTurn(before);
        return nanos;
    }

    /** Rotates, and connects once after the delay. Nothing else runs meanwhile. */
    Probe probeRotation(long delayNanos) throws Exception {
        BigInteger before = served();
        SSLContext old = beginTurn();
        long start = folder.rotate();
        LockSupport.parkNanos(start + delayNanos - System.nanoTime());
        Probe probe = new Probe(!served().equals(before), lastAskedAt - start);
        awaitOtherThan(old);
        endTurn(before);
        return probe;
    }

    /** The pause lets the machine go quiet, and puts the rename anywhere between two scans. */
    private SSLContext beginTurn() throws Exception {
        hasTurn.set(true);
        long spread = Math.max(contender.scanInterval.toNanos(), TimeUnit.MILLISECONDS.toNanos(30));
        LockSupport.parkNanos(
                TimeUnit.MILLISECONDS.toNanos(20) + ThreadLocalRandom.current().nextLong(spread));
        return contexts.call();
    }

    private void endTurn(BigInteger before) throws IOException {
        hasTurn.set(false);
        if (served().equals(before)) {
            throw new IllegalStateException(contender.label + " has a new context with the old certificate");
        }
    }

    private long awaitOtherThan(SSLContext old) throws Exception {
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        while (contexts.call().equals(old)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException(contender.label + " did not reload");
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        return System.nanoTime();
    }

    private BigInteger served() throws IOException {
        return client.handshake(listener.getLocalPort());
    }

    private void serve() {
        while (true) {
            try (Socket plain = listener.accept()) {
                SSLContext context = contexts.call();
                lastAskedAt = System.nanoTime();
                plain.setTcpNoDelay(true);
                try (Socket secure = context.getSocketFactory().createSocket(plain, null, true)) {
                    secure.getOutputStream().write(1);
                }
            } catch (Exception e) {
                throw new IllegalStateException(contender.label + " failed a handshake", e);
            }
        }
    }
}
