package io.storewatch.agent;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.logging.LogManager;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLServerSocketFactory;

/** Programs that use the JVM's default stores, and have nothing but the JDK on their class path. */
public final class Program {
    private Program() {}

    public static final class OwnLogManager extends LogManager {}

    public static void main(String[] arguments) throws Exception {
        System.setProperty("java.util.logging.manager", OwnLogManager.class.getName());
        System.out.println(
                "started with " + LogManager.getLogManager().getClass().getSimpleName() + ", sees "
                        + ClassLoader.getSystemResource("org/slf4j/Logger.class"));
        switch (arguments[0]) {
            case "serve" -> echo(Integer.parseInt(arguments[1]));
            case "guarded" -> echoUnderASecurityManager(Integer.parseInt(arguments[1]));
            case "call" -> call(URI.create(arguments[1]));
            default -> System.in.read();
        }
    }

    @SuppressWarnings("removal")
    private static void echoUnderASecurityManager(int port) throws IOException {
        System.setSecurityManager(new SecurityManager());
        echo(port);
    }

    private static void echo(int port) throws IOException {
        SSLServerSocket server = (SSLServerSocket)
                SSLServerSocketFactory.getDefault().createServerSocket(port, 0, InetAddress.getLoopbackAddress());
        server.setNeedClientAuth(true);
        System.out.println("listening");
        while (true) {
            Socket connection = server.accept();
            new Thread(() -> {
                        try (connection) {
                            connection.getInputStream().transferTo(connection.getOutputStream());
                        } catch (IOException e) {
                            System.out.println(e);
                        }
                    })
                    .start();
        }
    }

    private static void call(URI provider) throws InterruptedException {
        HttpClient client = HttpClient.newHttpClient();
        while (true) {
            try {
                client.send(HttpRequest.newBuilder(provider).build(), HttpResponse.BodyHandlers.discarding());
            } catch (IOException e) {
                System.out.println(e);
            }
            Thread.sleep(100);
        }
    }
}
