package io.storewatch;

import io.storewatch.internal.HostConnection;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;

/** An engine that reports its handshakes and its end, and that another thread can cut off without waiting. */
final class TrackedEngine extends SSLEngine {
    private static final Connection.Kind<TrackedEngine> KIND =
            new Connection.Kind<>(TrackedEngine::isDroppedByHost, TrackedEngine::cutOff, false);
    private static final SSLEngineResult CLOSED =
            new SSLEngineResult(SSLEngineResult.Status.CLOSED, HandshakeStatus.NOT_HANDSHAKING, 0, 0);

    private final SSLEngine engine;
    private final boolean endsByException;
    private final HostConnection host;
    private final Connection<TrackedEngine> connection;
    /** While this is set, application data needs no attention. */
    private volatile boolean isRecorded;

    private volatile boolean isClosedByHost;
    private volatile String endReason;
    private volatile BiFunction<SSLEngine, List<String>, String> selector;

    TrackedEngine(
            SSLEngine engine,
            Connections connections,
            boolean endsByException,
            Function<SSLEngine, HostConnection> finder) {
        this.engine = engine;
        this.endsByException = endsByException;
        this.host = finder.apply(this);
        this.connection = new Connection<>(connections, this, KIND);
    }

    @Override
    public SSLEngineResult wrap(ByteBuffer[] sources, int offset, int length, ByteBuffer target) throws SSLException {
        if (endReason != null && !isClosedByHost) {
            throwIfThatIsTheEnding();
            // From here on the engine takes no data, and sends only its close_notify.
            engine.closeOutbound();
        }
        try {
            SSLEngineResult result = engine.wrap(sources, offset, length, target);
            return isRoutine(result) ? result : observe(result, result.bytesConsumed() > 0);
        } catch (SSLException e) {
            release();
            throw e;
        }
    }

    @Override
    public SSLEngineResult unwrap(ByteBuffer source, ByteBuffer[] targets, int offset, int length) throws SSLException {
        if (endReason != null) {
            throwIfThatIsTheEnding();
            return CLOSED;
        }
        try {
            SSLEngineResult result = engine.unwrap(source, targets, offset, length);
            return isRoutine(result) ? result : observe(result, result.bytesProduced() > 0);
        } catch (SSLException e) {
            release();
            throw e;
        }
    }

    private boolean isRoutine(SSLEngineResult result) {
        return isRecorded
                && result.getHandshakeStatus() == HandshakeStatus.NOT_HANDSHAKING
                && result.getStatus() != SSLEngineResult.Status.CLOSED;
    }

    /**
     * Most hosts close only one direction before they drop an engine, so that ends its count. If data still passes in
     * the other, it is recorded again.
     */
    private SSLEngineResult observe(SSLEngineResult result, boolean passedData) throws SSLException {
        if (result.getStatus() == SSLEngineResult.Status.CLOSED) {
            release();
        } else if (result.getHandshakeStatus() == HandshakeStatus.FINISHED || (passedData && !isRecorded)) {
            try {
                established();
            } catch (SSLException refusal) {
                endReason = refusal.getMessage();
                if (endsByException) {
                    throw refusal;
                }
                return CLOSED;
            }
        }
        return result;
    }

    private void established() throws SSLException {
        if (!Activity.isProbe(engine::getApplicationProtocol)) {
            isRecorded = connection.established(engine.getSession());
        } else if (!engine.getUseClientMode()) {
            endReason = "it is a probe";
        }
    }

    private void throwIfThatIsTheEnding() throws SSLException {
        if (endsByException) {
            throw new SSLException("storewatch has cut off the connection: " + endReason);
        }
    }

    boolean knowsItsHost() {
        return !host.equals(HostConnection.UNKNOWN);
    }

    void moveTo(Connections other) {
        connection.moveTo(other);
    }

    private void cutOff() {
        endReason = "its peer is no longer admitted";
        host.close();
    }

    /** If the host is wrong about that, the next data records the connection again. */
    private boolean isDroppedByHost() {
        boolean isDropped = host.isClosed();
        if (isDropped) {
            release();
        }
        return isDropped;
    }

    private void release() {
        isRecorded = false;
        connection.release();
    }

    @Override
    public void closeInbound() throws SSLException {
        release();
        engine.closeInbound();
    }

    @Override
    public void closeOutbound() {
        release();
        engine.closeOutbound();
        isClosedByHost = true;
    }

    @Override
    public boolean isInboundDone() {
        return (endReason != null && (isClosedByHost || !endsByException)) || engine.isInboundDone();
    }

    @Override
    public boolean isOutboundDone() {
        return engine.isOutboundDone();
    }

    /** The selector is given the engine that its host knows. */
    @Override
    public void setHandshakeApplicationProtocolSelector(BiFunction<SSLEngine, List<String>, String> selector) {
        engine.setHandshakeApplicationProtocolSelector(
                selector == null ? null : (inner, offered) -> selector.apply(this, offered));
        this.selector = selector;
    }

    @Override
    public BiFunction<SSLEngine, List<String>, String> getHandshakeApplicationProtocolSelector() {
        return selector == null ? engine.getHandshakeApplicationProtocolSelector() : selector;
    }

    @Override
    public Runnable getDelegatedTask() {
        return engine.getDelegatedTask();
    }

    @Override
    public void beginHandshake() throws SSLException {
        engine.beginHandshake();
    }

    @Override
    public HandshakeStatus getHandshakeStatus() {
        return engine.getHandshakeStatus();
    }

    @Override
    public SSLSession getSession() {
        return engine.getSession();
    }

    @Override
    public SSLSession getHandshakeSession() {
        return engine.getHandshakeSession();
    }

    @Override
    public String getApplicationProtocol() {
        return engine.getApplicationProtocol();
    }

    @Override
    public String getHandshakeApplicationProtocol() {
        return engine.getHandshakeApplicationProtocol();
    }

    @Override
    public String getPeerHost() {
        return engine.getPeerHost();
    }

    @Override
    public int getPeerPort() {
        return engine.getPeerPort();
    }

    @Override
    public SSLParameters getSSLParameters() {
        return engine.getSSLParameters();
    }

    @Override
    public void setSSLParameters(SSLParameters parameters) {
        engine.setSSLParameters(parameters);
    }

    @Override
    public String[] getSupportedCipherSuites() {
        return engine.getSupportedCipherSuites();
    }

    @Override
    public String[] getEnabledCipherSuites() {
        return engine.getEnabledCipherSuites();
    }

    @Override
    public void setEnabledCipherSuites(String[] suites) {
        engine.setEnabledCipherSuites(suites);
    }

    @Override
    public String[] getSupportedProtocols() {
        return engine.getSupportedProtocols();
    }

    @Override
    public String[] getEnabledProtocols() {
        return engine.getEnabledProtocols();
    }

    @Override
    public void setEnabledProtocols(String[] protocols) {
        engine.setEnabledProtocols(protocols);
    }

    @Override
    public boolean getUseClientMode() {
        return engine.getUseClientMode();
    }

    @Override
    public void setUseClientMode(boolean clientMode) {
        engine.setUseClientMode(clientMode);
    }

    @Override
    public boolean getNeedClientAuth() {
        return engine.getNeedClientAuth();
    }

    @Override
    public void setNeedClientAuth(boolean need) {
        engine.setNeedClientAuth(need);
    }

    @Override
    public boolean getWantClientAuth() {
        return engine.getWantClientAuth();
    }

    @Override
    public void setWantClientAuth(boolean want) {
        engine.setWantClientAuth(want);
    }

    @Override
    public boolean getEnableSessionCreation() {
        return engine.getEnableSessionCreation();
    }

    @Override
    public void setEnableSessionCreation(boolean enable) {
        engine.setEnableSessionCreation(enable);
    }

    @Override
    public String toString() {
        return engine.toString();
    }
}
