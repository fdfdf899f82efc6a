package io.storewatch.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every adapter does when it has no native library, and its host loads the stores by itself. */
public final class LeftToHost {
    private static final Logger LOG = LoggerFactory.getLogger("io.storewatch");
    /** The labels under which the library looks for revocation lists. No host reads any of them in a trust store. */
    private static final Pattern LISTS = Pattern.compile("-----BEGIN (X509 CRL|CRL|PKCS7|PKCS #7 SIGNED DATA|CMS)-");

    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private LeftToHost() {}

    /** Logs one warning and calls {@link #showInStatus}, the first time for each host. */
    public static void report(String host, String reason) {
        if (REPORTED.add(host)) {
            LOG.warn(
                    "{} The stores are left to {}, as they would be without storewatch: it does not reload them, and"
                            + " its options have no effect. Restart after each renewal.",
                    reason,
                    host);
            showInStatus(host, reason);
        }
    }

    /** Registers a bundle's MBean that says only that nothing is followed. It lasts as long as the JVM. */
    public static void showInStatus(String host, String reason) {
        String reloader = ObjectName.quote(host.toLowerCase(Locale.ROOT));
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .registerMBean(
                            new Bean(reason),
                            new ObjectName("io.storewatch:type=Bundle,reloader=" + reloader + ",name=\"no-library\""));
        } catch (JMException | SecurityException e) {
            LOG.debug("The MBean is there already, or cannot be registered.", e);
        }
    }

    /** Returns why the host must not be given this PEM text as its trust store, if it must not. */
    public static Optional<String> ignoredLists(String host, String store, String text) {
        Matcher block = LISTS.matcher(text);
        return block.find()
                ? Optional.of(LogText.escape(store) + " has a block \"" + block.group(1) + "\". " + host
                        + " alone would ignore the revocations in it, and so admit revoked peers. Use a trust store"
                        + " that holds only certificates on this machine.")
                : Optional.empty();
    }

    /** As {@link #ignoredLists(String, String, String)}, for a file. */
    public static Optional<String> ignoredLists(String host, Path file) {
        try {
            return Files.isRegularFile(file)
                    ? ignoredLists(host, "The trust store " + file, Files.readString(file, ISO_8859_1))
                    : Optional.empty();
        } catch (IOException e) {
            LOG.debug("The host will say why the trust store cannot be read.", e);
            return Optional.empty();
        }
    }

    /** Public because JMX takes no other interface. It has no {@code InSync}, which nothing could vouch for. */
    public interface NoLibraryMXBean {
        boolean isFollowed();

        String getNotFollowedReason();
    }

    private static final class Bean implements NoLibraryMXBean {
        private final String reason;

        Bean(String reason) {
            this.reason = reason;
        }

        @Override
        public boolean isFollowed() {
            return false;
        }

        @Override
        public String getNotFollowedReason() {
            return reason;
        }
    }
}
