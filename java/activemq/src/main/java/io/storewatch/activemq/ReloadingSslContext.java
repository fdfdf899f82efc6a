package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;
import static io.storewatch.activemq.StoreLocations.file;
import static io.storewatch.activemq.StoreLocations.noteIfReadOnce;
import static io.storewatch.activemq.StoreLocations.store;
import static io.storewatch.internal.LogText.escape;

import io.storewatch.Bundle;
import io.storewatch.Store;
import io.storewatch.StoreKind;
import io.storewatch.StorewatchException;
import io.storewatch.internal.LeftToHost;
import io.storewatch.internal.OtherPorts;
import io.storewatch.internal.Platform;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyManagementException;
import java.security.SecureRandom;
import java.security.Security;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.SslContext;
import org.apache.activemq.network.NetworkConnector;
import org.apache.activemq.spring.SpringSslContext;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;

/**
 * A drop-in for {@code <sslContext>} that follows its files. Each new connection gets the current generation.
 *
 * <p>Spring starts it, and it stops with its broker. In code, set the properties and call {@link
 * #afterPropertiesSet()}; {@link StorewatchPlugin} or {@link #close()} stops it.
 */
public final class ReloadingSslContext extends SpringSslContext
        implements InitializingBean, ApplicationContextAware, BeanNameAware, AutoCloseable {
    private final Set<BrokerService> brokers = new CopyOnWriteArraySet<>();
    private final BundleOptions features = new BundleOptions();
    private ReloaderOptions options = ReloaderOptions.UNSET;
    private String keyAlias;
    private String keyFile;
    private String keyStorePasswordFile;
    private String trustStorePasswordFile;
    private List<String> extraTrustStores = List.of();
    /** Null in code. */
    private ApplicationContext spring;
    /** Null in code and for an inner bean. */
    private String beanName;
    /** Null unless a {@link Supervisor} runs the broker. */
    private StorePool pool;
    /** The stores in service, which stay so after they are no longer followed. */
    private volatile FollowedStores stores;

    private volatile boolean following;
    /** Served in place of those stores, if it is set. */
    private volatile SSLContext fixed;
    /** Its brokers have stopped. One that is started again needs the files followed again. */
    private boolean paused;

    /** Creates a context with no stores. */
    public ReloadingSslContext() {}

    /** Serves only the key of this alias. */
    public void setKeyAlias(String keyAlias) {
        this.keyAlias = keyAlias;
    }

    /** Names the PEM file that holds the private key, when it is apart from the chain in {@code keyStore}. */
    public void setKeyFile(String keyFile) {
        this.keyFile = keyFile;
    }

    /** Names a watched file that holds the password of the key store. */
    public void setKeyStorePasswordFile(String keyStorePasswordFile) {
        this.keyStorePasswordFile = keyStorePasswordFile;
    }

    /** Names a watched file that holds the password of the trust store. */
    public void setTrustStorePasswordFile(String trustStorePasswordFile) {
        this.trustStorePasswordFile = trustStorePasswordFile;
    }

    /**
     * Trusts these files and folders too. {@code system} stands for the JVM's own authorities. One that needs a password
     * is opened with that of {@code trustStore}.
     */
    public void setExtraTrustStores(String... extraTrustStores) {
        this.extraTrustStores =
                Arrays.stream(extraTrustStores).map(String::strip).collect(Collectors.toList());
    }

    /** Refuses a renewal that loses a name or an intermediate, or whose chain does not hold. Off by default. */
    public void setStrict(boolean strict) {
        features.strict = strict;
    }

    /** Turns away a peer whose issuer has no current revocation list, as ActiveMQ's own does. Off by default. */
    public void setStrictRevocation(boolean strictRevocation) {
        features.strictRevocation = strictRevocation;
    }

    /** Names a folder for copies of the last good files, on which the broker starts if those on disk are refused. */
    public void setLastGoodDir(String lastGoodDir) {
        features.lastGoodDir = lastGoodDir;
    }

    /**
     * Spreads a change of authority over this time, so that all the stores of a network can be replaced within half of
     * it, in any order. The default, 0, is off.
     */
    public void setHandoverMs(long handoverMs) {
        require(handoverMs >= 0, "handoverMs is negative. Make it a number of milliseconds, or 0 for no handover.");
        features.handover = Duration.ofMillis(handoverMs);
    }

    /** Closes the connections of peers that would no longer be admitted, such as revoked ones. Off by default. */
    public void setDisconnect(boolean disconnect) {
        features.disconnect = disconnect;
    }

    /** Has every file read at least this often. The default is five minutes. */
    public void setRefreshWindowMs(long refreshWindowMs) {
        options = options.withRefreshWindowMs(refreshWindowMs);
    }

    /** Switches file events on, which is the default, or off. */
    public void setFileEvents(boolean fileEvents) {
        options = options.withFileEvents(fileEvents);
    }

    @Override
    public void setBeanName(String name) {
        beanName = name.contains(BeanFactoryUtils.GENERATED_BEAN_NAME_SEPARATOR) ? null : name;
    }

    @Override
    public void setApplicationContext(ApplicationContext spring) {
        this.spring = spring;
        ConsoleStores.warnIfNotFollowed(SpringBrokers.beans(spring));
        if (spring instanceof SnapshotContext) {
            usePool(((SnapshotContext) spring).stores());
        }
        SpringBrokers.beforeStart(spring, (broker, name) -> {
            if (usedBy(broker).contains(this)) {
                stopWith(broker);
            }
            return broker;
        });
    }

    /** Loads the stores and starts following them. Calling it again does nothing. */
    @Override
    public synchronized void afterPropertiesSet() throws Exception {
        if (stores != null || fixed != null) {
            return;
        }
        requireConsistentProperties();
        if (LeftToHost.applies("ActiveMQ")) {
            leaveToActiveMq(new IllegalStateException(Platform.missingLibrary().orElseThrow()));
            return;
        }
        OtherPorts.warnOfJmx();
        String obstacle = obstacle();
        if (obstacle != null) {
            loadOnce(new IllegalArgumentException(obstacle));
            return;
        }
        try {
            follow();
        } catch (StorewatchException e) {
            if (hasFallback()) {
                throw e;
            }
            loadOnce(e);
        }
    }

    @Override
    public synchronized SSLContext getSSLContext() throws KeyManagementException {
        try {
            afterPropertiesSet();
        } catch (Exception e) {
            throw new KeyManagementException(e.getMessage(), e);
        }
        resume();
        return fixed == null ? stores.sslContext() : fixed;
    }

    /** Serves this context as it is, and follows no files. */
    @Override
    public synchronized void setSSLContext(SSLContext context) {
        LOG.warn("The sslContext was given an SSLContext to serve, so its stores are not followed.");
        close();
        fixed = context;
    }

    /** Stops following the files. The last generation stays in service. */
    @Override
    public synchronized void close() {
        paused = false;
        if (following) {
            following = false;
            stores.release();
        }
    }

    /** Returns the contexts of this class that serve the broker or its network connectors. */
    static List<ReloadingSslContext> usedBy(BrokerService broker) {
        return contextsOf(broker)
                .filter(ReloadingSslContext.class::isInstance)
                .map(ReloadingSslContext.class::cast)
                .collect(Collectors.toList());
    }

    /** Returns the stores that those contexts follow, without waiting. */
    static List<FollowedStores> followedBy(BrokerService broker) {
        return usedBy(broker).stream()
                .filter(context -> context.following)
                .map(context -> context.stores)
                .collect(Collectors.toList());
    }

    /** Returns the files that ActiveMQ has loaded by itself for any context of the broker, and does not read again. */
    static List<Path> storesReadOnce(BrokerService broker) {
        return contextsOf(broker)
                .filter(SpringSslContext.class::isInstance)
                .map(SpringSslContext.class::cast)
                .filter(context ->
                        !(context instanceof ReloadingSslContext && ((ReloadingSslContext) context).following))
                .flatMap(context -> Stream.of(context.getKeyStore(), context.getTrustStore(), context.getCrlPath()))
                .filter(Objects::nonNull)
                .flatMap(location -> StoreLocations.existingFile(location).stream())
                .collect(Collectors.toList());
    }

    private static Stream<SslContext> contextsOf(BrokerService broker) {
        return Stream.concat(
                        Stream.of(broker.getSslContext()),
                        broker.getNetworkConnectors().stream().map(NetworkConnector::getSslContext))
                .distinct();
    }

    /** Returns null if ActiveMQ has loaded the stores. */
    Bundle bundle() {
        return stores == null ? null : stores.bundle();
    }

    synchronized void usePool(StorePool pool) {
        this.pool = pool;
    }

    synchronized void stopWith(BrokerService broker) {
        brokers.removeIf(BrokerService::isStopped);
        if (brokers.add(broker)) {
            broker.addShutdownHook(this::pauseIfUnused);
        }
        reportConnectors();
    }

    /** Call this when the connectors of its brokers may have changed. */
    void reportConnectors() {
        if (following) {
            reportConnectors(stores.bundle());
        }
    }

    private void reportConnectors(Bundle bundle) {
        TlsConnectors.report(bundle, brokers, this::equals, ReloadingSslContext::tracksPeers, beanName);
    }

    private static boolean tracksPeers(SslContext context) {
        return context instanceof ReloadingSslContext && ((ReloadingSslContext) context).fixed == null;
    }

    synchronized void resume() {
        if (!paused) {
            return;
        }
        paused = false;
        try {
            follow();
        } catch (StorewatchException | IOException | GeneralSecurityException e) {
            LOG.error(
                    "The broker was started again, but its stores are no longer followed: {} Those of its last run are"
                            + " still in effect. Restart it when they are right.",
                    escape(e.getMessage()));
        }
    }

    private synchronized void pauseIfUnused() {
        if (following && brokers.stream().allMatch(BrokerService::isStopped)) {
            close();
            paused = true;
        }
    }

    private void requireConsistentProperties() {
        require(
                getKeyStore() != null || (keyAlias == null && keyFile == null && keyStorePasswordFile == null),
                "keyAlias, keyFile and keyStorePasswordFile describe a key store. Set keyStore too.");
        require(
                getTrustStore() != null || trustStorePasswordFile == null,
                "trustStorePasswordFile describes a trust store. Set trustStore too.");
        require(
                !Arrays.asList(getKeyStore(), getTrustStore(), getCrlPath()).contains(""),
                "keyStore, trustStore or crlPath has an empty path. Name a file or folder, or remove the property.");
        require(
                !extraTrustStores.contains("") && !"".equals(features.lastGoodDir),
                "extraTrustStores or lastGoodDir has an empty path. Name a file or folder, or remove the property.");
        require(
                getKeyStorePassword() == null || keyStorePasswordFile == null,
                "keyStorePassword and keyStorePasswordFile are both set. Remove one.");
        require(
                getTrustStorePassword() == null || trustStorePasswordFile == null,
                "trustStorePassword and trustStorePasswordFile are both set. Remove one.");
    }

    private static void require(boolean holds, String complaint) {
        if (!holds) {
            throw new IllegalArgumentException(complaint);
        }
    }

    /** Returns what only ActiveMQ's own context can honour, or null. */
    private String obstacle() {
        if (!getKeyManagers().isEmpty() || !getTrustManagers().isEmpty()) {
            return "keyManagers and trustManagers cannot be reloaded. Name files instead.";
        }
        if (getTrustStore() != null && Boolean.parseBoolean(Security.getProperty("ocsp.enable"))) {
            return "the security property ocsp.enable is set, and storewatch asks no OCSP responder.";
        }
        return null;
    }

    private boolean hasFallback() {
        return pool != null && pool.hasPredecessor();
    }

    private void follow() throws IOException, GeneralSecurityException {
        stores = pool == null ? new FollowedStores(options, this::load) : pool.obtain(settings(), options, this::load);
        following = true;
    }

    private Bundle load(Bundle.Builder builder) throws IOException, GeneralSecurityException {
        if (!hasFallback()) {
            builder.lenientStart();
        }
        if (spring != null && getKeyStore() != null) {
            // Before the broker exists, so that the files are judged against a last good copy with the right roles.
            TlsRoles.ofKeyStore(getKeyStore(), SpringBrokers.beans(spring)).forEach(builder::plays);
        }
        Bundle bundle = features.applyTo(builder)
                .keyStore(keys())
                .trustStore(trust())
                .defaultTrust(false)
                .revocationList(getCrlPath() == null ? null : store(getCrlPath()))
                .protocol(getProtocol())
                .provider(getProvider())
                // Named, so that the choice among several keys stays ActiveMQ's.
                .keyManagerAlgorithm(getKeyStore() == null ? null : getKeyStoreAlgorithm())
                .trustManagerAlgorithm(getTrustStoreAlgorithm())
                .secureRandom(
                        getSecureRandom() == null
                                ? SecureRandom.getInstance(getSecureRandomAlgorithm())
                                : getSecureRandom())
                .register();
        noteIfReadOnce(bundle, StoreKind.KEY_STORE, "keyStore", getKeyStore());
        noteIfReadOnce(bundle, StoreKind.TRUST_STORE, "trustStore", getTrustStore());
        noteIfReadOnce(bundle, StoreKind.REVOCATION_LIST, "crlPath", getCrlPath());
        for (String extra : extraTrustStores) {
            noteIfReadOnce(bundle, StoreKind.TRUST_STORE, "extraTrustStores", extra);
        }
        reportConnectors(bundle);
        return bundle;
    }

    /** Everything that {@link #load} depends on, but for a source of randomness that was given as a bean. */
    private List<Object> settings() {
        return Arrays.asList(
                getKeyStore(),
                getKeyStoreType(),
                getKeyStorePassword(),
                getKeyStoreKeyPassword(),
                getKeyStoreAlgorithm(),
                keyAlias,
                keyFile,
                keyStorePasswordFile,
                getTrustStore(),
                getTrustStoreType(),
                getTrustStorePassword(),
                getTrustStoreAlgorithm(),
                trustStorePasswordFile,
                extraTrustStores,
                getCrlPath(),
                features.values(),
                getProtocol(),
                getProvider(),
                getSecureRandomAlgorithm(),
                options);
    }

    /** A broker that starts with ActiveMQ's own context must start with this one. */
    private void loadOnce(RuntimeException reason) {
        if (features.anyIsOn() || !options.equals(ReloaderOptions.UNSET)) {
            throw reason;
        }
        leaveToActiveMq(reason);
        LOG.warn(
                "ActiveMQ has loaded the sslContext by itself, and its stores are not followed: {}",
                escape(reason.getMessage()));
    }

    /** Throws the reason if ActiveMQ cannot load the stores that the properties describe. */
    private void leaveToActiveMq(RuntimeException reason) {
        if (keyAlias != null
                || keyFile != null
                || keyStorePasswordFile != null
                || trustStorePasswordFile != null
                || !extraTrustStores.isEmpty()) {
            throw reason;
        }
        try {
            super.afterPropertiesSet();
            fixed = super.getSSLContext();
        } catch (Exception e) {
            reason.addSuppressed(e);
            throw reason;
        }
    }

    private Store keys() throws IOException {
        if (getKeyStore() == null) {
            return null;
        }
        Store store = store(getKeyStore())
                .type(getKeyStoreType())
                .keyFile(keyFile == null ? null : file(keyFile))
                .keyPassword(chars(getKeyStoreKeyPassword()))
                .alias(keyAlias);
        return withPassword(store, getKeyStorePassword(), keyStorePasswordFile);
    }

    private Store trust() throws IOException {
        List<Store> sources = new ArrayList<>();
        if (getTrustStore() != null) {
            sources.add(trusted(getTrustStore()).type(getTrustStoreType()));
        }
        for (String extra : extraTrustStores) {
            sources.add(extra.equals("system") ? Store.system() : trusted(extra));
        }
        return sources.stream().reduce(Store::and).orElse(null);
    }

    private Store trusted(String location) throws IOException {
        return withPassword(store(location), getTrustStorePassword(), trustStorePasswordFile);
    }

    private static Store withPassword(Store store, String password, String passwordFile) throws IOException {
        return passwordFile == null ? store.password(chars(password)) : store.passwordFile(file(passwordFile));
    }

    private static char[] chars(String password) {
        return password == null ? null : password.toCharArray();
    }
}
