package io.storewatch;

import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/** A key store, a trust store and a revocation list, each optional, that serve together and follow their files. */
public final class Bundle implements AutoCloseable {
    private final String name;
    private final Handle handle;
    private final Installer installer;
    private final Notes notes;
    private final BundleTracker tracker;
    private final Supplier<Status> status;
    private final Supplier<Status> briefStatus;
    private final SSLContext sslContext;

    private Bundle(
            Reloader reloader, BundleSettings settings, Installer installer, BundleTracker tracker, Notes notes) {
        this.name = settings.name;
        this.installer = installer;
        this.notes = notes;
        this.handle = reloader.handle().child();
        this.tracker = tracker;
        this.status = handle.query(id -> Bridge.status(id, notes, Integer.MAX_VALUE));
        this.briefStatus = handle.query(id -> Bridge.status(id, notes, BundleBeans.MOST_PEERS_SHOWN));
        handle.onRelease(tracker.connections::stop);
        handle.open(group -> Bridge.openBundle(reloader.handle().id(), settings, group));
        installer.activity().reportTo(handle.id());
        tracker.connections.start(handle.id());
        this.sslContext =
                new DelegatingContext(() -> installer.current().sslContext(), installer, DelegatingContext.Hooks.NONE);
    }

    /** Returns the name that it was registered under. */
    public String name() {
        return name;
    }

    /** Returns the generation in service. This is one read of a field. */
    public Generation current() {
        return installer.current();
    }

    /**
     * Returns the same context for ever. Each engine and socket that it makes, and each connection that its server
     * sockets accept, uses the generation that is current then.
     */
    public SSLContext sslContext() {
        return sslContext;
    }

    /** Returns how the bundle stands now, or how it stood when it was closed. */
    public Status status() {
        tracker.catchUp();
        return status.get();
    }

    /** Returns where the host adds to the status what only it knows, such as the listeners that the bundle serves. */
    public Notes notes() {
        return notes;
    }

    /** Reads the files now and waits for the outcome. A refused store is in the answer, and is not thrown. */
    public List<ReloadResult> reload() {
        return Bridge.reload(handle.id(), bundle -> notes);
    }

    /**
     * As {@link #reload()}, past the rules that only compare the files with what is in service. It is logged as a
     * warning. A file that is bad in itself is still refused.
     */
    public List<ReloadResult> forceReload() {
        return Bridge.forceReload(handle.id(), bundle -> notes);
    }

    /** As {@link Builder#plays}, for a part that the host learns of later. */
    public void plays(Usage usage) {
        Bridge.plays(handle.id(), Objects.requireNonNull(usage, "usage"));
    }

    /** Asks for the files to be read, and does not wait. Callbacks may call this, and a closed bundle ignores it. */
    public void requestReload() {
        Bridge.requestReload(handle.id());
    }

    /** Adds a check for later candidates, as {@link Builder#validate} does. */
    public Subscription validate(Callback<? super Generation> check) {
        Callback<Long> byId = installer.byId(Objects.requireNonNull(check, "check"));
        return Subscription.add(handle, group -> Bridge.validate(handle.id(), byId, group));
    }

    /**
     * Adds a callback as {@link Builder#onReload} does, for both roles. It gets the current generation before this
     * returns, or soon after if this is called from a callback.
     */
    public Subscription onReload(Callback<? super Generation> callback) {
        Callback<Long> byId = installer.byId(Objects.requireNonNull(callback, "callback"));
        return Subscription.add(handle, group -> Bridge.onReload(handle.id(), byId, group));
    }

    /** As {@link #onReload}, for a callback that never runs on a standby and runs at each promotion. */
    public Subscription onPrimaryReload(Callback<? super Generation> callback) {
        Callback<Long> byId = installer.byId(Objects.requireNonNull(callback, "callback"));
        return Subscription.add(handle, group -> Bridge.onPrimaryReload(handle.id(), byId, group));
    }

    /** Stops following the files. The last generation stays in service. Closing again does nothing. */
    @Override
    public void close() {
        handle.close();
    }

    private Status briefStatus() {
        tracker.catchUp();
        return briefStatus.get();
    }

    /** The stores, callbacks and TLS options of a bundle. Null leaves a store or an option unset. */
    public static final class Builder {
        private final Reloader reloader;
        private final String name;
        private final List<Callback<? super Generation>> checks = new ArrayList<>();
        private final List<Callback<? super Generation>> callbacks = new ArrayList<>();
        private final List<Usage> plays = new ArrayList<>();
        private final List<String> requiredNames = new ArrayList<>();
        private final List<Usage> requiredUsages = new ArrayList<>();
        private Store keyStore;
        private Store trustStore;
        private Store revocationList;
        private boolean defaultTrust = true;
        private boolean primaryOnly;
        private boolean lenientStart;
        private boolean strict;
        private boolean strictRevocation;
        private boolean requiresVerifiedChain;
        private boolean disconnect;
        private Path lastGoodDir;
        private Duration handover;
        private String protocol;
        private String provider;
        private String keyManagerAlgorithm;
        private String trustManagerAlgorithm;
        private SecureRandom secureRandom;

        Builder(Reloader reloader, String name) {
            this.reloader = reloader;
            this.name = name;
        }

        /** Sets the keys to present. */
        public Builder keyStore(Store keyStore) {
            this.keyStore = keyStore;
            return this;
        }

        /** Sets the authorities to trust, in place of the JVM's default. */
        public Builder trustStore(Store trustStore) {
            this.trustStore = trustStore;
            return this;
        }

        /** With no trust store, on (the default) follows the JVM's authorities, and off trusts nobody. */
        public Builder defaultTrust(boolean defaultTrust) {
            this.defaultTrust = defaultTrust;
            return this;
        }

        /** Sets the revocation lists to enforce. */
        public Builder revocationList(Store revocationList) {
            this.revocationList = revocationList;
            return this;
        }

        /**
         * On refuses a renewal that loses a name or an intermediate, or whose chain does not hold. Off, the default,
         * serves it with a warning.
         */
        public Builder strict(boolean strict) {
            this.strict = strict;
            return this;
        }

        /**
         * Says that the bundle is a TLS server or client, so that a renewal which loses that usage is refused.
         * Otherwise that is known only after a handshake.
         */
        public Builder plays(Usage usage) {
            plays.add(Objects.requireNonNull(usage, "usage"));
            return this;
        }

        /** Refuses a key store that has no certificate for this host name or IP address. It may be repeated. */
        public Builder requireName(String name) {
            requiredNames.add(Objects.requireNonNull(name, "name"));
            return this;
        }

        /** Refuses a key store whose certificate does not allow this usage. It may be repeated. */
        public Builder requireUsage(Usage usage) {
            requiredUsages.add(Objects.requireNonNull(usage, "usage"));
            return this;
        }

        /** Refuses a key store whose chain does not verify against the bundle's trust store. */
        public Builder requireVerifiedChain() {
            requiresVerifiedChain = true;
            return this;
        }

        /**
         * Keeps a copy of the last good files in this folder, which is made if need be. {@link #register()} then judges
         * the files as a reload against the copy, and starts on the copy, out of sync, if they are refused.
         */
        public Builder lastGoodDir(Path lastGoodDir) {
            this.lastGoodDir = lastGoodDir;
            return this;
        }

        /**
         * Spreads a change of authority over this time, so that both stores can be replaced on every node at once. An
         * added authority is trusted at once, a key from another authority is served after half the time, and a removed
         * authority goes after all of it. Zero, the default, turns that off, and the limit is 365 days.
         */
        public Builder handover(Duration handover) {
            this.handover = handover;
            return this;
        }

        /**
         * On closes each connection whose peer would no longer be admitted: a revoked one at once, and an expired or
         * untrusted one within ten seconds. Off, the default, only counts them in the status.
         *
         * <p>With it on, the JDK's engines are handed out behind a wrapper, so they are not of the provider's class.
         */
        public Builder disconnect(boolean disconnect) {
            this.disconnect = disconnect;
            return this;
        }

        /** On also turns away a peer whose issuer has no current revocation list. The default is off. */
        public Builder strictRevocation(boolean strictRevocation) {
            this.strictRevocation = strictRevocation;
            return this;
        }

        /**
         * Adds a check that runs last before each swap, the first too, and throws to refuse. It may be asked more than
         * once, so it should have no side effects.
         */
        public Builder validate(Callback<? super Generation> check) {
            checks.add(Objects.requireNonNull(check, "check"));
            return this;
        }

        /**
         * Adds a callback that runs once after each swap, starting inside {@link #register()}. If it throws, the swap
         * stands, a failure is counted, and it is called again at the next refresh.
         */
        public Builder onReload(Callback<? super Generation> callback) {
            callbacks.add(Objects.requireNonNull(callback, "callback"));
            return this;
        }

        /** Keeps this builder's reload callbacks from running on a standby, and runs them at each promotion. */
        public Builder primaryOnly() {
            primaryOnly = true;
            return this;
        }

        /**
         * Makes {@link #register()} take, with a warning, a store that the JVM takes and storewatch would refuse, so
         * that a host which started before still starts. Reloads are checked in full.
         */
        public Builder lenientStart() {
            lenientStart = true;
            return this;
        }

        /** Sets the protocol of each {@link SSLContext}. The default is {@code TLS}. */
        public Builder protocol(String protocol) {
            this.protocol = protocol;
            return this;
        }

        /** Names the security provider of each {@link SSLContext}. It does not apply to stores or managers. */
        public Builder provider(String provider) {
            this.provider = provider;
            return this;
        }

        /**
         * Sets the algorithm of the {@link javax.net.ssl.KeyManagerFactory}, which is asked even with no key store. It
         * then also chooses among several keys, which otherwise goes by the client's server name.
         */
        public Builder keyManagerAlgorithm(String keyManagerAlgorithm) {
            this.keyManagerAlgorithm = keyManagerAlgorithm;
            return this;
        }

        /** Sets the algorithm of the {@link javax.net.ssl.TrustManagerFactory}. */
        public Builder trustManagerAlgorithm(String trustManagerAlgorithm) {
            this.trustManagerAlgorithm = trustManagerAlgorithm;
            return this;
        }

        /** Sets the source of randomness of each {@link SSLContext}. */
        public Builder secureRandom(SecureRandom secureRandom) {
            this.secureRandom = secureRandom;
            return this;
        }

        /**
         * Loads the first generation and starts following the files.
         *
         * @throws StorewatchException if a store cannot be loaded or a callback throws; nothing is left behind
         */
        public Bundle register() {
            if (handover != null && handover.isNegative()) {
                throw new StorewatchException(
                        ErrorCode.INVALID_ARGUMENT, "the handover is negative. Give a time, or zero to turn it off.");
            }
            TlsOptions options = new TlsOptions(
                    protocol, provider, keyManagerAlgorithm, trustManagerAlgorithm, defaultTrust, secureRandom);
            BundleSettings settings = new BundleSettings();
            settings.name = name;
            settings.primaryOnly = primaryOnly;
            settings.lenientStart = lenientStart;
            settings.strict = strict;
            settings.strictRevocation = strictRevocation;
            settings.lastGoodDir = lastGoodDir;
            settings.handover = handover;
            settings.disconnect = disconnect;
            settings.plays = plays;
            settings.requiredNames = requiredNames;
            settings.requiredUsages = requiredUsages;
            settings.requiresVerifiedChain = requiresVerifiedChain;

            List<String> notFollowed = new ArrayList<>();
            Store followed =
                    trustStore == null && defaultTrust ? DefaultTrust.toFollow(options, notFollowed::add) : null;
            Notes notes = new Notes(name, followed != null);
            notFollowed.forEach(reason -> notes.setNotFollowed(StoreKind.TRUST_STORE, reason));
            settings.keyStore = sources(StoreKind.KEY_STORE, keyStore, options, notes);
            settings.trustStore =
                    sources(StoreKind.TRUST_STORE, followed == null ? trustStore : followed, options, notes);
            settings.revocationList = sources(StoreKind.REVOCATION_LIST, revocationList, options, notes);

            BundleTracker tracker = new BundleTracker(reloader.housekeeper(), disconnect);
            Installer installer = new Installer(settings, options, tracker, followed != null);
            settings.prepare = installer::prepare;
            settings.commit = installer::commit;
            checks.forEach(check -> settings.checks.add(installer.byId(check)));
            if (disconnect) {
                settings.callbacks.add(generation -> tracker.connections.checkNow());
            }
            callbacks.forEach(callback -> settings.callbacks.add(installer.byId(callback)));

            Bundle bundle = new Bundle(reloader, settings, installer, tracker, notes);
            reloader.showNotes(name, bundle.notes, bundle.handle);
            Meters.announce(settings, bundle.handle);
            Object bean = BundleBeans.of(bundle::briefStatus, bundle::status, bundle::reload, bundle::forceReload);
            Jmx.register(bundle.handle, reloader.objectName("Bundle"), name, bean);
            return bundle;
        }

        private static List<BundleSettings.Source> sources(
                StoreKind kind, Store store, TlsOptions options, Notes notes) {
            List<BundleSettings.Source> sources = new ArrayList<>();
            for (Store source : store == null ? List.<Store>of() : store.sources()) {
                boolean isDefault = kind == StoreKind.TRUST_STORE && notes.followsDefaultTrust;
                JvmReader reader = kind == StoreKind.REVOCATION_LIST ? null : new JvmReader(source, options, isDefault);
                boolean hasNoFile = reader != null && reader.needsNoFile(source.path);
                if (hasNoFile) {
                    notes.setNotFollowed(
                            kind, "its provider has no file to watch, so it is loaded once. Restart to load it again.");
                }
                sources.add(new BundleSettings.Source(hasNoFile ? source.withoutFile() : source, reader));
            }
            return sources;
        }
    }
}
