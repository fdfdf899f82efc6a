package io.storewatch.kafka;

import io.storewatch.Bundle;
import io.storewatch.Generation;
import io.storewatch.Reloader;
import io.storewatch.StorewatchException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One bundle for all the factory instances that name the same stores. A reload must suit every one of them, which keeps
 * a broker's outgoing channels, that nothing marks as inter-broker, in step with its inter-broker listener.
 */
final class SharedBundle {
    private static final Logger LOG = LoggerFactory.getLogger(SharedBundle.class);

    private final Reloader reloader;
    private final String name;
    private final StoreSettings settings;
    private final Set<Member> members = ConcurrentHashMap.newKeySet();
    private volatile Bundle bundle;
    private volatile Generation inService;

    SharedBundle(Reloader reloader, String name, StoreSettings settings) {
        this.reloader = reloader;
        this.name = name;
        this.settings = settings;
    }

    String name() {
        return name;
    }

    StoreSettings settings() {
        return settings;
    }

    Set<Member> members() {
        return members;
    }

    /**
     * Loads the stores, unless that has been done.
     *
     * @param checked what Kafka checked a moment ago for a config change, or null. The files are read again now, so
     *     anything else that they hold has to pass as a reload would.
     */
    synchronized Bundle open(Generation checked) {
        if (bundle == null) {
            inService = checked;
            bundle = settings.describe(reloader.bundle(name))
                    .validate(this::check)
                    .onReload(this::noteSwap)
                    .register();
        }
        return bundle;
    }

    /** Reads the files now, and returns whether what they hold is in service or is about to be loaded. */
    boolean catchUp() {
        Bundle open = bundle;
        try {
            return open == null
                    || open.reload().stream().allMatch(store -> store.error().isEmpty());
        } catch (StorewatchException e) {
            // Its last member has just left.
            return false;
        }
    }

    void requestReload() {
        Bundle open = bundle;
        if (open != null) {
            open.requestReload();
        }
    }

    void close() {
        Bundle open = bundle;
        if (open != null) {
            open.close();
        }
    }

    private void check(Generation candidate) {
        if (inService == null) {
            return;
        }
        Change change = new Change(inService, candidate);
        NameCheck.require(change, settings);
        interBrokerMembers()
                .filter(member -> member.tuning().handshakeCheck())
                .map(Member::engines)
                .distinct()
                .forEach(engines -> HandshakeCheck.require(change, engines));
    }

    private void noteSwap(Generation generation) {
        inService = generation;
        if (generation.number() > 1
                && interBrokerMembers().anyMatch(member -> !member.tuning().handshakeCheck())) {
            LOG.warn(
                    "bundle \"{}\": generation {} went into service without the inter-broker handshake check, since {}"
                            + " is false.",
                    Text.printable(name),
                    generation.number(),
                    Tuning.HANDSHAKE_CHECK);
        }
    }

    private Stream<Member> interBrokerMembers() {
        return members.stream().filter(Member::isInterBroker);
    }
}
