package io.storewatch.agent;

import static io.storewatch.agent.StandardError.LOG;

import io.storewatch.StorewatchException;
import io.storewatch.internal.MBeanRegistry;
import io.storewatch.internal.Platform;
import java.nio.file.Path;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.security.Provider;
import java.security.Security;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Starts the agent, before the program's {@code main}. The providers are added last, so a failure leaves no trace. */
public final class Startup {
    private static NamedFiles files;

    private Startup() {}

    /** The argument is what follows {@code =} in {@code -javaagent}, or null. */
    @SuppressWarnings("removal")
    public static void start(String argument) {
        // The threads that start here must keep their permissions if the program installs a security manager.
        AccessController.doPrivileged((PrivilegedAction<Void>) () -> {
            follow(argument);
            return null;
        });
    }

    private static synchronized void follow(String argument) {
        Optional<String> missing = Platform.missingLibrary();
        if (missing.isPresent()) {
            LOG.warn(
                    "{} The stores are left to the program, so a renewal needs a restart, and no revocation list is enforced.",
                    missing.get());
            return;
        }
        try {
            List<Path> paths = Stream.of((argument == null ? "" : argument).split(","))
                    .map(String::strip)
                    .filter(path -> !path.isEmpty())
                    .map(Path::of)
                    .collect(Collectors.toList());
            if (files == null) {
                files = install();
            }
            paths.forEach(files::add);
            if (files.all().isEmpty()) {
                LOG.info("The agent has no file to follow, unless the program sets javax.net.ssl.keyStore or"
                        + " javax.net.ssl.trustStore. Name files as in -javaagent:storewatch-agent.jar=FILE,FILE.");
            }
        } catch (StorewatchException | IllegalArgumentException | IllegalStateException e) {
            LOG.error("The agent did not start, so the program runs without it: {}", e.getMessage());
        }
    }

    private static NamedFiles install() {
        Options options = new Options();
        int position = position();
        ScheduledExecutorService timer =
                Executors.newSingleThreadScheduledExecutor(task -> Threads.daemon("storewatch-watch", task));
        Duplicates duplicates = new Duplicates();
        WaitingBeans beans = new WaitingBeans(duplicates);
        MBeanRegistry.replace(beans);
        NamedFiles named = new NamedFiles(new Bundles(options, duplicates), timer, options.patience);
        beans.awaitServer(timer);
        Security.insertProviderAt(new AgentProvider(named, beans, duplicates), position);
        Security.addProvider(new ProbeProvider(named));
        return named;
    }

    /** Just ahead of the JDK's own providers, so that one which the operator has put before those stays first. */
    private static int position() {
        Provider jsse = Security.getProvider("SunJSSE");
        if (jsse == null || jsse.getInfo().contains("FIPS mode")) {
            throw new IllegalStateException("it needs the provider SunJSSE, which is missing or in FIPS mode.");
        }
        Provider[] providers = Security.getProviders();
        int index = 0;
        while (!Jdk.owns(providers[index])) {
            index++;
        }
        return index + 1;
    }
}
