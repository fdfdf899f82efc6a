package io.storewatch.activemq;

import static io.storewatch.activemq.Log.LOG;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerContext;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.plugin.RuntimeConfigurationBroker;
import org.apache.activemq.spring.SpringBrokerContext;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.Resource;

/**
 * ActiveMQ's own updater, reading a private copy of the XML instead of the file, so that it applies the bytes that
 * were checked. The copy holds passwords: only the owner can read it, and it exists only while it is being read.
 */
final class RuntimeUpdater extends RuntimeConfigurationBroker {
    // ActiveMQ reports only in prose, which may hold passwords. It is matched here and never repeated.
    private static final Pattern UNREAD = Pattern.compile("Failed to (access:|parse:|document parse:|find '?broker)");
    private static final Pattern FAILED = Pattern.compile("(?i)failed to|cannot find|no support|unexpected exception");
    private static final Pattern UNSUPPORTED = Pattern.compile("No runtime support");

    private final ConfigurationFollower follower;
    private final byte[] baseline;
    private final Path copy;
    private final List<String> reports = new CopyOnWriteArrayList<>();

    RuntimeUpdater(Broker next, ConfigurationFollower follower, byte[] baseline) {
        super(next);
        this.follower = follower;
        this.baseline = baseline;
        // In a shared temporary folder another user could take the name between two updates.
        Path data = next.getBrokerService().getDataDirectoryFile().toPath();
        Path folder = Files.isWritable(data) ? data : Path.of(System.getProperty("java.io.tmpdir"));
        this.copy = folder.resolve("storewatch-" + UUID.randomUUID() + ".xml").toAbsolutePath();
    }

    @Override
    public void start() throws Exception {
        BrokerService broker = getBrokerService();
        BrokerContext original = broker.getBrokerContext();
        try {
            writeCopy(baseline);
            broker.setBrokerContext(contextAt(copy));
            super.start();
        } finally {
            // A broker that starts by itself has no context yet, and the updater fails without one.
            broker.setBrokerContext(original == null ? contextAt(follower.file()) : original);
            Files.deleteIfExists(copy);
        }
    }

    @Override
    public void brokerServiceStarted() {
        super.brokerServiceStarted();
        try {
            follower.portsOpened();
        } catch (IOException e) {
            LOG.error("The network connectors that were added on standby are not started. Save the XML again.", e);
        }
    }

    /** The operation of ActiveMQ's MBean. */
    @Override
    public String updateNow() {
        return follower.reload().toString();
    }

    /** The {@code Url} of ActiveMQ's MBean. */
    @Override
    public Resource getConfigToMonitor() {
        return new FileSystemResource(follower.file());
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

    /** Applies XML that differs from the last in this one section. Returns whether ActiveMQ could apply all of it. */
    boolean update(byte[] xml, String section) throws IOException {
        try {
            reports.clear();
            writeCopy(xml);
            super.updateNow();
            if (reported(UNREAD)) {
                throw new IOException("ActiveMQ could not read the checked XML. Its own INFO lines say why.");
            }
            finishDeferredWork();
            // Among plug-ins it says that of each <bean>, changed or not.
            return !reported(FAILED) && (section.equals(BrokerXml.PLUGINS) || !reported(UNSUPPORTED));
        } finally {
            reports.clear();
            Files.deleteIfExists(copy);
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

    private boolean reported(Pattern start) {
        return reports.stream().anyMatch(report -> start.matcher(report).lookingAt());
    }

    private void writeCopy(byte[] xml) throws IOException {
        try (SeekableByteChannel channel = Files.newByteChannel(
                copy,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            for (ByteBuffer left = ByteBuffer.wrap(xml); left.hasRemaining(); ) {
                channel.write(left);
            }
        }
    }

    private BrokerContext contextAt(Path xml) {
        SpringBrokerContext context = new SpringBrokerContext();
        context.setApplicationContext(follower.spring());
        context.setConfigurationUrl(xml.toString());
        return context;
    }
}
