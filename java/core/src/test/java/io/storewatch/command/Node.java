package io.storewatch.command;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import io.storewatch.Store;
import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Ports;
import io.storewatch.fixtures.Stores;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import javax.management.AttributeList;
import javax.management.MBeanServer;
import javax.management.remote.JMXConnectorServer;
import javax.management.remote.JMXConnectorServerFactory;
import javax.management.remote.JMXServiceURL;
import javax.management.remote.rmi.RMIConnectorServer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;

/** A reloader with a JMX port of its own on loopback, so that one JVM can stand for several nodes. */
final class Node implements AutoCloseable {
    private static final RMIServerSocketFactory LOOPBACK =
            port -> new ServerSocket(port, 0, InetAddress.getLoopbackAddress());

    final String address;
    /** Has it refuse operations, as it would for a {@code readonly} user. */
    volatile boolean readOnly;
    /** An attribute that it leaves out, as an older release would. */
    volatile String unknownAttribute;

    private final Path folder;
    private final String name;
    private final Reloader reloader;
    private final Registry registry;
    private final JMXConnectorServer jmx;

    Node(Path parent) throws IOException {
        System.setProperty("java.rmi.server.hostname", "127.0.0.1");
        int port = Ports.free();
        address = "127.0.0.1:" + port;
        name = "node-" + port + "-";
        folder = Files.createDirectory(parent.resolve(name));
        reloader = Reloader.builder().name(name).build();
        registry = LocateRegistry.createRegistry(port, null, LOOPBACK);
        jmx = JMXConnectorServerFactory.newJMXConnectorServer(
                new JMXServiceURL("service:jmx:rmi://" + address + "/jndi/rmi://" + address + "/jmxrmi"),
                Map.of(RMIConnectorServer.RMI_SERVER_SOCKET_FACTORY_ATTRIBUTE, LOOPBACK),
                ownBeans());
        jmx.start();
    }

    Listener listener(String name, Identity identity, Authority... trusted) {
        return listener(name, UnaryOperator.identity(), identity, trusted);
    }

    Listener listener(String name, UnaryOperator<Bundle.Builder> options, Identity identity, Authority... trusted) {
        Path keys = Stores.replace(folder.resolve(name + ".pem"), identity.pem());
        Path trust = Stores.replace(folder.resolve(name + "-ca.pem"), Stores.pem(trusted));
        Bundle bundle = options.apply(reloader.bundle(keys.toString()))
                .keyStore(Store.at(keys))
                .trustStore(Store.at(trust))
                .register();
        bundle.notes().setListeners(List.of(name));
        return new Listener(bundle, keys, trust, new ArrayList<>());
    }

    @Override
    public void close() throws IOException {
        reloader.close();
        jmx.stop();
        UnicastRemoteObject.unexportObject(registry, true);
    }

    private MBeanServer ownBeans() {
        return (MBeanServer) Proxy.newProxyInstance(
                Node.class.getClassLoader(), new Class<?>[] {MBeanServer.class}, (proxy, method, arguments) -> {
                    if (readOnly && method.getName().equals("invoke")) {
                        throw new SecurityException("Access denied!");
                    }
                    Object answer;
                    try {
                        answer = method.invoke(ManagementFactory.getPlatformMBeanServer(), arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                    if (answer instanceof Set<?> names) {
                        names.removeIf(bean -> !bean.toString().contains(name));
                    } else if (answer instanceof AttributeList attributes) {
                        attributes.asList().removeIf(found -> found.getName().equals(unknownAttribute));
                    }
                    return answer;
                });
    }

    /** It keeps its engines, because one that is collected counts as closed. */
    record Listener(Bundle bundle, Path keys, Path trust, List<SSLEngine> engines) {
        void present(Identity identity) {
            Stores.replace(keys, identity.pem());
            bundle.reload();
        }

        void trust(Authority... trusted) {
            Stores.replace(trust, Stores.pem(trusted));
            bundle.reload();
        }

        /** Returns the server's end. */
        SSLEngine accept(Identity peer, Authority ofServer) throws SSLException {
            SSLEngine client = Tls.context(peer, ofServer).createSSLEngine("localhost", 1);
            client.setUseClientMode(true);
            SSLEngine server = bundle.sslContext().createSSLEngine();
            server.setUseClientMode(false);
            server.setNeedClientAuth(true);
            Tls.handshake(client, server);
            engines.add(server);
            return server;
        }
    }
}
