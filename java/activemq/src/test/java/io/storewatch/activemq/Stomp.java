package io.storewatch.activemq;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.storewatch.fixtures.Tls;
import java.io.BufferedReader;
import java.io.EOFException;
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
        try (Socket socket = open(client, port, user)) {
            return send(socket);
        }
    }

    /** Returns a connection on which the user has logged in. */
    static Socket open(SSLContext client, int port, String user) throws IOException {
        Socket socket = client.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(60_000);
        socket.getOutputStream().write(connectFrame(user));
        if (!readFrame(socket).startsWith("CONNECTED")) {
            socket.close();
            throw new IOException(user + " could not log in");
        }
        return socket;
    }

    /** Returns whether the broker took the message. */
    static boolean send(Socket socket) throws IOException {
        socket.getOutputStream().write("SEND\ndestination:/queue/orders\nreceipt:1\n\nhello\0".getBytes(UTF_8));
        return readFrame(socket).startsWith("RECEIPT");
    }

    private static String readFrame(Socket socket) throws IOException {
        StringBuilder frame = new StringBuilder();
        for (int next; (next = socket.getInputStream().read()) != 0; frame.append((char) next)) {
            if (next < 0) {
                throw new EOFException("the broker closed the connection");
            }
        }
        return frame.toString().strip();
    }
}
