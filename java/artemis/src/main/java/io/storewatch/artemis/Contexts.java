package io.storewatch.artemis;

import static io.storewatch.artemis.Log.LOG;

import io.storewatch.Bundle;
import io.storewatch.StorewatchException;
import io.storewatch.artemis.HostAssumptions.Caller;
import io.storewatch.internal.LeftToHost;
import io.storewatch.internal.LogText;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.activemq.artemis.spi.core.remoting.ssl.SSLContextConfig;

/** Answers a request to either factory, with a context that follows a bundle or else with Artemis's own. */
final class Contexts {
    private static final String AUTO_RELOAD = "sslAutoReload";

    private Contexts() {}

    static <T> T get(
            SSLContextConfig config,
            Map<String, Object> given,
            boolean openSsl,
            Function<Supplier<Bundle>, T> following,
            Callable<T> artemis)
            throws Exception {
        if (LeftToHost.applies("Artemis")) {
            return artemis.call();
        }
        Map<String, Object> parameters = given == null ? Map.of() : given;
        Settings settings = Settings.of(config, parameters, openSsl);
        Caller caller = HostAssumptions.caller();
        Endpoint user = HostAssumptions.endpoint(caller == Caller.ACCEPTOR, parameters, AcceptorStores.servers());
        if (caller == Caller.ACCEPTOR) {
            InstancePorts.warnIfNotFollowed();
        }
        if (caller != Caller.CONNECTOR) {
            Bundles.find(settings).ifPresent(Contexts::refresh);
        }
        Optional<Supplier<Bundle>> followed;
        try {
            followed = follow(settings, user, artemis);
        } catch (NotFollowedException reason) {
            T context = leaveToArtemis(user, parameters, artemis, reason);
            if (user.label().isPresent()) {
                Bundles.reportNotFollowed(settings, user, reason.getMessage());
            }
            return context;
        }
        if (user.label().isPresent()) {
            Bundles.release((other, old) -> old.equals(user) && other.equals(settings.notFollowed()));
        }
        if (followed.isEmpty()) {
            return artemis.call();
        }
        warnOfRivals(parameters, openSsl ? Factories.openSsl() : Factories.jdk());
        return following.apply(followed.get());
    }

    private static Optional<Supplier<Bundle>> follow(Settings settings, Endpoint user, Callable<?> artemis)
            throws NotFollowedException {
        Optional<AcceptorStores> prepared = AcceptorStores.of(user);
        if (prepared.isPresent()) {
            return prepared.get().open(user, settings, artemis);
        }
        // The old stores go first, so that the new ones can have their name.
        Bundles.release((other, old) ->
                !other.equals(settings) && AcceptorStores.of(old).isEmpty() && user.replaces(old));
        Optional<Bundle> bundle = Bundles.follow(settings, user, BundleLoader.Start.LENIENT);
        Bundles.release((other, old) -> AcceptorStores.of(old).isEmpty() && user.replaces(old));
        return bundle.map(found -> () -> found);
    }

    /** An acceptor opens on what is on disk now, whether or not an event told of it. */
    private static void refresh(Bundle bundle) {
        try {
            bundle.reload();
        } catch (StorewatchException e) {
            LOG.error(
                    "The stores of {} could not be read. The last good ones serve.", LogText.escape(bundle.name()), e);
        }
    }

    private static <T> T leaveToArtemis(
            Endpoint user, Map<String, Object> parameters, Callable<T> artemis, NotFollowedException reason)
            throws NotFollowedException {
        T context;
        try {
            context = artemis.call();
        } catch (Exception e) {
            AcceptorStores.of(user).ifPresent(stores -> stores.openFailed(user));
            throw new NotFollowedException(reason.getMessage() + " Artemis's own factory failed too.", e);
        }
        Log.warnOnce("The stores of " + Endpoint.address(parameters) + " are left to Artemis and are not followed: "
                + reason.getMessage());
        return context;
    }

    private static void warnOfRivals(Map<String, Object> parameters, Object displaced) {
        if (Settings.isOn(parameters, AUTO_RELOAD)) {
            Log.warnOnce(AUTO_RELOAD + " closes " + Endpoint.address(parameters)
                    + " for a moment after each change, and storewatch does not need it. Remove it.");
        }
        String other = displaced.getClass().getName();
        if (!other.startsWith("org.apache.activemq.artemis.")) {
            Log.warnOnce(other + " is not asked for the stores that storewatch follows. To use it instead, give it a"
                    + " priority above " + HostAssumptions.FACTORY_PRIORITY + ".");
        }
    }
}
