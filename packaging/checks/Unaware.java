import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.rmi.server.RMIServerSocketFactory;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Map;
import javax.management.remote.JMXConnectorServer;
import javax.management.remote.JMXConnectorServerFactory;
import javax.management.remote.JMXServiceURL;
import javax.management.remote.rmi.RMIConnectorServer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/**
 * A server that knows nothing of storewatch, and serves store.p12 through the JVM's default context. It throws unless
 * the agent renews its certificate, and each jar among the arguments can then run the commands against it.
 */
public final class Unaware {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private Unaware() {}

    public static void main(String[] jars) throws Exception {
        int port = serve();
        KeyStore trusted = trusting("store.p12", "second.p12");
        require(served(port, trusted).equals("CN=first"), "the first certificate is not served");

        Files.move(Path.of("second.p12"), Path.of("store.p12"), StandardCopyOption.ATOMIC_MOVE);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!served(port, trusted).equals("CN=second")) {
            require(System.nanoTime() - deadline < 0, "the renewal had no effect");
            Thread.sleep(50);
        }

        JMXConnectorServer jmx = startJmx();
        try {
            String address = jmx.getAddress().toString();
            Files.move(Path.of("cut.p12"), Path.of("store.p12"), StandardCopyOption.ATOMIC_MOVE);
            for (String jar : jars) {
                run(jar, "reload", address, 1, "\tTRUNCATED\t");
                run(jar, "status", address, 0, "CN=second");
            }
            require(served(port, trusted).equals("CN=second"), "the bad store was not kept out");
        } finally {
            jmx.stop();
        }
    }

    private static int serve() throws IOException {
        ServerSocket server = SSLServerSocketFactory.getDefault().createServerSocket(0, 0, LOOPBACK);
        Thread thread = new Thread(() -> {
            while (true) {
                try (Socket connection = server.accept()) {
                    connection.getInputStream().read();
                } catch (IOException e) {
                    e.printStackTrace();
                }
            }
        });
        thread.setDaemon(true);
        thread.start();
        return server.getLocalPort();
    }

    private static KeyStore trusting(String... files) throws Exception {
        KeyStore trusted = KeyStore.getInstance("JKS");
        trusted.load(null, null);
        for (String file : files) {
            KeyStore keys = KeyStore.getInstance(Path.of(file).toFile(), "changeit".toCharArray());
            trusted.setCertificateEntry(file, keys.getCertificate("server"));
        }
        return trusted;
    }

    /** Each call has a new context, and so resumes no session. */
    private static String served(int port, KeyStore trusted) throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        SSLContext client = SSLContext.getInstance("TLS");
        client.init(null, trust.getTrustManagers(), null);
        try (SSLSocket socket = (SSLSocket) client.getSocketFactory().createSocket(LOOPBACK, port)) {
            socket.startHandshake();
            return socket.getSession().getPeerPrincipal().getName();
        }
    }

    private static JMXConnectorServer startJmx() throws IOException {
        System.setProperty("java.rmi.server.hostname", LOOPBACK.getHostAddress());
        RMIServerSocketFactory sockets = port -> new ServerSocket(port, 0, LOOPBACK);
        JMXConnectorServer jmx = JMXConnectorServerFactory.newJMXConnectorServer(
                new JMXServiceURL("rmi", LOOPBACK.getHostAddress(), 0),
                Map.of(RMIConnectorServer.RMI_SERVER_SOCKET_FACTORY_ATTRIBUTE, sockets),
                ManagementFactory.getPlatformMBeanServer());
        jmx.start();
        return jmx;
    }

    private static void run(String jar, String command, String address, int status, String text) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin/java").toString();
        Process process = new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-jar", jar, command, "--brokers", address)
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes());
        require(process.waitFor() == status && output.contains(text), jar + " " + command + " printed:\n" + output);
    }

    private static void require(boolean condition, String failure) {
        if (!condition) {
            throw new IllegalStateException(failure);
        }
    }
}
