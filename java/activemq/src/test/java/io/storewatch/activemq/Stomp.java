package io.storewatch.activemq;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.storewatch.fixtures.Tls;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.Socket;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/** A STOMP login, which shows on one connection both the certificate and the verdict on the user. */
final class Stomp {
    private Stomp() {}

    record Login(BigInteger serial, boolean admitted) {}

    static String connector(int port) {
        return "<transportConnector uri=\"stomp+ssl://127.0.0.1:" + port + "?needClientAuth=true\"/>";
    }

    static byte[] connectFrame(String user) {
        return ("CONNECT\nlogin:" + user + "\npasscode:" + Site.USER_PASSWORD + "\n\n\0").getBytes(UTF_8);
    }

    static Login login(SSLContext client, int port, String user) throws IOException {
        try (SSLSocket socket =
                (SSLSocket) client.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout(60_000);
            socket.getOutputStream().write(connectFrame(user));
            String answer = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
            if (!"CONNECTED".equals(answer) && !"ERROR".equals(answer)) {
                throw new IOException("the broker answered " + answer);
            }
            return new Login(Tls.serial(socket.getSession()), answer.equals("CONNECTED"));
        }
    }

    /** Whether a user who may log in may also send to a queue. */
    static boolean maySend(SSLContext client, int port, String user) throws IOException {
        try (Socket socket = client.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout(60_000);
            socket.getOutputStream().write(connectFrame(user));
            socket.getOutputStream().write("SEND\ndestination:/queue/orders\nreceipt:1\n\nhello\0".getBytes(UTF_8));
            BufferedReader answer = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            if (!"CONNECTED".equals(answer.readLine())) {
                throw new IOException(user + " could not log in");
            }
            return answer.lines()
                    .filter(line -> line.endsWith("RECEIPT") || line.endsWith("ERROR"))
                    .findFirst()
                    .orElseThrow()
                    .endsWith("RECEIPT");
        }
    }
}
