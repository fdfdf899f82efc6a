package io.storewatch.activemq;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerContext;
import org.apache.activemq.broker.BrokerFilter;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.plugin.RuntimeConfigurationBroker;
import org.apache.activemq.spring.SpringBrokerContext;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.Resource;

/**
 * ActiveMQ's own updater, reading XML from memory instead of the file, so that it applies the bytes that were checked.
 * They hold the values of placeholders, and so are never written to disk.
 */
final class RuntimeUpdater extends RuntimeConfigurationBroker {
    private final Broker rest;
    private final Path file;
    private final ApplicationContext spring;
    private final Runnable onPortsOpen;
    private final Supplier<String> onUpdateNow;
    private final List<String> reports = new CopyOnWriteArrayList<>();
    private volatile byte[] xml;
    private volatile boolean wasRead;
    private boolean loaded;

    RuntimeUpdater(
            Broker rest,
            Path file,
            ApplicationContext spring,
            byte[] baseline,
            Runnable onPortsOpen,
            Supplier<String> onUpdateNow) {
        super(new BrokerFilter(rest) {
            @Override
            public void start() {
                // ActiveMQ loads its baseline in start(), which here is called later than the broker starts.
            }
        });
        this.rest = rest;
        this.file = file;
        this.spring = spring;
        this.xml = baseline;
        this.onPortsOpen = onPortsOpen;
        this.onUpdateNow = onUpdateNow;
    }

    @Override
    public void start() throws Exception {
        rest.start();
        // A broker that starts by itself has no context yet, and the updater fails without one.
        if (getBrokerService().getBrokerContext() == null) {
            getBrokerService().setBrokerContext(contextAt(file.toString()));
        }
        super.registerMbean();
    }

    @Override
    protected void registerMbean() {
        // Done in start().
    }

    @Override
    public void brokerServiceStarted() {
        super.brokerServiceStarted();
        onPortsOpen.run();
    }

    /** The operation of ActiveMQ's MBean. */
    @Override
    public String updateNow() {
        return onUpdateNow.get();
    }

    /** The {@code Url} of ActiveMQ's MBean. */
    @Override
    public Resource getConfigToMonitor() {
        return new FileSystemResource(file);
    }

    @Override
    public void info(String report) {
        reports.add(report);
        super.info(report);
    }

    @Override
    public void info(String report, Throwable cause) {
        reports.add(report);
        super.info(report, cause);
    }

    /** Has ActiveMQ read the XML that the broker runs on. That is slow, so a promotion does not wait for it. */
    void loadBaseline() throws IOException {
        if (loaded) {
            return;
        }
        String name = "storewatch-" + UUID.randomUUID() + ".xml";
        BrokerService broker = getBrokerService();
        BrokerContext original = broker.getBrokerContext();
        Thread thread = Thread.currentThread();
        ClassLoader loader = thread.getContextClassLoader();
        forgetLastRead();
        try {
            broker.setBrokerContext(contextAt(name));
            thread.setContextClassLoader(ActiveMqInternals.loaderOf(name, this::read));
            super.start();
        } catch (Exception e) {
            throw new IOException("ActiveMQ's updater did not start. Restart the broker to apply an edit.", e);
        } finally {
            thread.setContextClassLoader(loader);
            broker.setBrokerContext(original);
        }
        requireRead();
        loaded = true;
    }

    /** Applies XML that differs from the last in this one section. Returns whether ActiveMQ could apply all of it. */
    boolean update(byte[] edited, String section) throws IOException {
        loadBaseline();
        forgetLastRead();
        try {
            xml = edited;
            super.updateNow();
            requireRead();
            finishDeferredWork();
            ReloadingSslContext.usedBy(getBrokerService()).forEach(ReloadingSslContext::reportConnectors);
            // Among plug-ins it says "unsupported" of each <bean>, changed or not.
            return reports.stream().noneMatch(ActiveMqInternals::saysFailed)
                    && (section.equals(BrokerXml.PLUGINS)
                            || reports.stream().noneMatch(ActiveMqInternals::saysUnsupported));
        } finally {
            reports.clear();
        }
    }

    private byte[] read() {
        wasRead = true;
        return xml;
    }

    private void forgetLastRead() {
        wasRead = false;
        reports.clear();
    }

    private void requireRead() throws IOException {
        if (!wasRead || reports.stream().anyMatch(ActiveMqInternals::saysUnread)) {
            throw new IOException("ActiveMQ could not read the checked XML. Its own INFO lines say why.");
        }
    }

    /** ActiveMQ leaves new users to the next connection, and one that arrives beside it is checked against the old. */
    private void finishDeferredWork() throws IOException {
        addConnectionBarrier.writeLock().lock();
        try {
            for (Runnable work = addConnectionWork.poll(); work != null; work = addConnectionWork.poll()) {
                work.run();
            }
        } finally {
            addConnectionBarrier.writeLock().unlock();
        }
        try {
            applyDestinationWork();
        } catch (Exception e) {
            throw new IOException("ActiveMQ could not update its virtual destinations. Restart the broker.", e);
        }
    }

    private BrokerContext contextAt(String url) {
        SpringBrokerContext context = new SpringBrokerContext();
        context.setApplicationContext(spring);
        context.setConfigurationUrl(url);
        return context;
    }
}
