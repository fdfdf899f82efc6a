package io.storewatch;

import io.storewatch.internal.Agent;
import io.storewatch.internal.MBeanRegistry;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.StandardMBean;

/** Shows the library's four counters under the names and attributes that Kafka's own meters would have. */
final class Meters {
    private static boolean registered;

    private Meters() {}

    /** They are totals for the JVM, so they are registered once and stay. */
    static synchronized void register() {
        if (registered) {
            return;
        }
        registered = true;
        try {
            boolean ours = true;
            for (String outcome : List.of("Success", "Failure")) {
                for (StoreKind kind : List.of(StoreKind.KEY_STORE, StoreKind.TRUST_STORE)) {
                    // Exporters match on the order of these keys.
                    ObjectName name = new ObjectName("kafka.server:type=BrokerMetrics,name=NumSecurityStoreReload"
                            + outcome + "PerSec,store_type=" + kind.label());
                    MeterMBean meter = new Meter(kind, outcome.equals("Success"));
                    StandardMBean bean = new StandardMBean(meter, MeterMBean.class);
                    ours &= Agent.shareMeter(name, bean) || MBeanRegistry.get().claim(name, bean);
                }
            }
            if (!ours) {
                Log.LOG.warn("The reload meters are already registered, by a copy of storewatch in another class "
                        + "loader. They do not count this copy's reloads; load storewatch once to have them do so.");
            }
        } catch (JMException | SecurityException e) {
            Log.LOG.warn("The reload meters could not be registered. Stores are reloaded all the same.", e);
        }
    }

    /** Keeps an agent that follows the same files from counting their changes too, while the bundle is open. */
    static void announce(BundleSettings settings, Handle bundle) {
        announce(StoreKind.KEY_STORE, settings.keyStore, bundle);
        announce(StoreKind.TRUST_STORE, settings.trustStore, bundle);
    }

    private static void announce(StoreKind kind, List<BundleSettings.Source> sources, Handle bundle) {
        for (BundleSettings.Source source : sources) {
            if (source.store.path != null) {
                bundle.onRelease(Agent.counts(kind.label(), source.store.path));
            }
        }
    }

    /** JMX takes only public interfaces. The class around it keeps it out of the API. */
    public interface MeterMBean {
        long getCount();

        double getMeanRate();

        double getOneMinuteRate();

        double getFiveMinuteRate();

        double getFifteenMinuteRate();

        TimeUnit getRateUnit();

        String getEventType();
    }

    private static final class Meter implements MeterMBean {
        private final StoreKind kind;
        private final boolean success;

        Meter(StoreKind kind, boolean success) {
            this.kind = kind;
            this.success = success;
        }

        @Override
        public long getCount() {
            return read().count;
        }

        @Override
        public double getMeanRate() {
            return read().meanRate;
        }

        @Override
        public double getOneMinuteRate() {
            return read().oneMinuteRate;
        }

        @Override
        public double getFiveMinuteRate() {
            return read().fiveMinuteRate;
        }

        @Override
        public double getFifteenMinuteRate() {
            return read().fifteenMinuteRate;
        }

        @Override
        public TimeUnit getRateUnit() {
            return TimeUnit.SECONDS;
        }

        @Override
        public String getEventType() {
            return "reloads";
        }

        private MeterReading read() {
            return Bridge.meter(kind, success);
        }
    }
}
