package io.storewatch.kafka;

import io.storewatch.Generation;
import java.io.IOException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tries a change against one node: first the new stores, and if they fall short, those in service. */
final class NodeProbe {
    private static final Logger LOG = LoggerFactory.getLogger(NodeProbe.class);
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    /** A connection that breaks may be a refusal whose alert was lost, or an accident. */
    private static final int ATTEMPTS = 3;

    /** From worst to best. */
    private enum Outcome {
        DOWN,
        NOT_TRUSTED_BY_US,
        FAILED,
        /** The handshake worked, with no sign that the node trusts our certificate. */
        CONNECTED,
        TRUSTED
    }

    /** A node that works with the stores in service, and would not with the new ones. */
    static final class Objection {
        final Node node;
        final X509Certificate[] chain;
        /** Otherwise it is the node that does not accept our new certificate. */
        final boolean losesOurTrust;

        Objection(Node node, X509Certificate[] chain, boolean losesOurTrust) {
            this.node = node;
            this.chain = chain;
            this.losesOurTrust = losesOurTrust;
        }
    }

    private final Node node;
    private final BundleUser user;
    private final Change change;
    private X509Certificate[] chain;

    NodeProbe(Node node, BundleUser user, Change change) {
        this.node = node;
        this.user = user;
        this.change = change;
    }

    Optional<Objection> run() {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        Outcome after = outcome(change.after(), deadline);
        if (after == Outcome.DOWN
                || after == Outcome.TRUSTED
                || (after == Outcome.CONNECTED && !change.keysChanged())) {
            return Optional.empty();
        }
        Outcome before = outcome(change.before(), deadline);
        return before.compareTo(Outcome.CONNECTED) >= 0 && before.compareTo(after) > 0
                ? Optional.of(new Objection(node, chain, after == Outcome.NOT_TRUSTED_BY_US))
                : Optional.empty();
    }

    private Outcome outcome(Generation generation, long deadline) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            try {
                return attempt(newEngine(generation), deadline);
            } catch (SSLException | RuntimeException e) {
                LOG.debug("The handshake with {} failed.", node, e);
                return isOurRefusal(e) ? Outcome.NOT_TRUSTED_BY_US : Outcome.FAILED;
            } catch (IOException e) {
                LOG.debug("The connection to {} broke.", node, e);
            }
        }
        return Outcome.FAILED;
    }

    private Outcome attempt(SSLEngine engine, long deadline) throws IOException {
        if (!SocketHandshake.run(engine, node, deadline)) {
            return Outcome.DOWN;
        }
        Certificate[] sent = engine.getSession().getPeerCertificates();
        chain = Arrays.copyOf(sent, sent.length, X509Certificate[].class);
        // Where a certificate is only requested, one that the node does not trust is left out, and we are anonymous.
        return engine.getSession().getLocalCertificates() != null || ProbeProtocol.isTrusted(engine)
                ? Outcome.TRUSTED
                : Outcome.CONNECTED;
    }

    private SSLEngine newEngine(Generation generation) {
        SSLEngine engine = user.settings().trialContext(generation).createSSLEngine(node.host(), node.port());
        user.engines().asClient(engine, node.endpointIdentification());
        boolean dialsBack = user.channel().isDialledByNodes();
        ProbeProtocol.offer(engine, dialsBack ? change.authoritiesOf(generation) : Set.of());
        return engine;
    }

    private static boolean isOurRefusal(Throwable failure) {
        return failure != null && (failure instanceof CertificateException || isOurRefusal(failure.getCause()));
    }
}
