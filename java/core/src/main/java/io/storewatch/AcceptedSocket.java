package io.storewatch;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketImpl;

/** The plain socket under an accepted TLS socket. It is the one place from which that one's handshake can be failed. */
final class AcceptedSocket extends Socket {
    private volatile Check check;

    AcceptedSocket() throws SocketException {
        super((SocketImpl) null);
    }

    interface Check {
        void run() throws IOException;
    }

    /** Has the check run after each read, before TLS sees the bytes. */
    void afterEachRead(Check check) {
        this.check = check;
    }

    @Override
    public InputStream getInputStream() throws IOException {
        return new FilterInputStream(super.getInputStream()) {
            @Override
            public int read() throws IOException {
                return checked(in.read());
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                return checked(in.read(bytes, offset, length));
            }
        };
    }

    private int checked(int result) throws IOException {
        Check current = check;
        if (current != null) {
            current.run();
        }
        return result;
    }
}
