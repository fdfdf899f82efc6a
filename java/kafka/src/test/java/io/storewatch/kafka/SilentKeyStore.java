package io.storewatch.kafka;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.storewatch.fixtures.Identity;
import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A PEM key store that changes with no file event, as on a network mount: it is written through a memory mapping. */
final class SilentKeyStore {
    private static final int SIZE = 4096;

    private final Path path;
    private final MappedByteBuffer mapping;

    SilentKeyStore(Path path, Identity identity) throws IOException {
        this.path = Files.write(path, padded(identity));
        try (FileChannel channel = FileChannel.open(path, READ, WRITE)) {
            mapping = channel.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
        }
    }

    Path path() {
        return path;
    }

    void present(Identity identity) {
        mapping.put(0, padded(identity));
    }

    private static byte[] padded(Identity identity) {
        byte[] pem = identity.pem();
        byte[] padded = Arrays.copyOf(pem, SIZE);
        Arrays.fill(padded, pem.length, SIZE, (byte) '\n');
        return padded;
    }
}
