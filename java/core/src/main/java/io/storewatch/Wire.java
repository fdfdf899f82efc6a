package io.storewatch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The values that the messages of {@link Bridge} are made of; src/jni/wire.rs is the other end.
 *
 * <p>A number is eight bytes, high byte first. Bytes are a number (-1 for none) and that many bytes. Text is UTF-8
 * bytes. A list is a count and its items. Messages carry keys and passwords, so both ends wipe them.
 */
final class Wire {
    private static final long NONE = -1;
    private static final int MOST_BYTES_PER_CHAR = 3;
    /** The encoding in which this JVM gives paths to the kernel. */
    private static final Charset PATHS = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));

    private Wire() {}

    static final class Writer {
        private ByteBuffer buffer = ByteBuffer.allocate(128);

        Writer number(long number) {
            room(Long.BYTES).putLong(number);
            return this;
        }

        Writer flag(boolean flag) {
            return number(flag ? 1 : 0);
        }

        Writer bytes(byte[] bytes) {
            if (bytes == null) {
                return number(NONE);
            }
            number(bytes.length).room(bytes.length).put(bytes);
            return this;
        }

        Writer text(String text) {
            return bytes(text == null ? null : text.getBytes(UTF_8));
        }

        Writer secret(char[] secret) {
            if (secret == null) {
                return number(NONE);
            }
            // Large enough at once, since Charset.encode would leave outgrown copies behind.
            ByteBuffer encoded = ByteBuffer.allocate(MOST_BYTES_PER_CHAR * secret.length);
            UTF_8.newEncoder()
                    .onMalformedInput(CodingErrorAction.REPLACE)
                    .encode(CharBuffer.wrap(secret), encoded, true);
            number(encoded.position()).room(encoded.position()).put(encoded.flip());
            Secrets.wipe(encoded.array());
            return this;
        }

        Writer path(Path path) {
            if (path != null && !path.getFileSystem().equals(FileSystems.getDefault())) {
                throw new StorewatchException(
                        ErrorCode.INVALID_ARGUMENT,
                        path.toUri() + " is not a file of the operating system. Pass its bytes to Store.of instead.");
            }
            if (path != null && path.toString().isEmpty()) {
                // An unset variable must not make the working folder a store.
                throw new StorewatchException(ErrorCode.INVALID_ARGUMENT, "a path is empty. Name a file or a folder.");
            }
            return bytes(path == null ? null : path.toAbsolutePath().toString().getBytes(PATHS));
        }

        /** Saturates, so that "for ever" is not an overflow. */
        Writer duration(Duration duration) {
            return duration == null ? flag(false) : flag(true).number(TimeUnit.MILLISECONDS.convert(duration));
        }

        <T> Writer list(Collection<T> items, Consumer<T> item) {
            number(items.size());
            items.forEach(item);
            return this;
        }

        /** Hands over the only copy of the message. */
        byte[] finish() {
            byte[] message = Arrays.copyOf(buffer.array(), buffer.position());
            Secrets.wipe(buffer.array());
            return message;
        }

        private ByteBuffer room(int length) {
            if (buffer.remaining() < length) {
                byte[] outgrown = buffer.array();
                buffer = ByteBuffer.allocate(2 * outgrown.length + length).put(buffer.flip());
                Secrets.wipe(outgrown);
            }
            return buffer;
        }
    }

    static final class Reader {
        private final ByteBuffer buffer;

        Reader(byte[] message) {
            buffer = ByteBuffer.wrap(message);
        }

        long number() {
            return buffer.getLong();
        }

        double fraction() {
            return buffer.getDouble();
        }

        boolean flag() {
            return number() != 0;
        }

        Instant time() {
            return Instant.ofEpochMilli(number());
        }

        Instant optionalTime() {
            return flag() ? time() : null;
        }

        byte[] bytes() {
            long length = number();
            if (length == NONE) {
                return null;
            }
            byte[] bytes = new byte[Math.toIntExact(length)];
            buffer.get(bytes);
            return bytes;
        }

        String text() {
            byte[] bytes = bytes();
            return bytes == null ? null : new String(bytes, UTF_8);
        }

        char[] secret() {
            byte[] bytes = bytes();
            if (bytes == null) {
                return null;
            }
            CharBuffer decoded = UTF_8.decode(ByteBuffer.wrap(bytes));
            char[] secret = Arrays.copyOf(decoded.array(), decoded.limit());
            Secrets.wipe(decoded.array());
            Secrets.wipe(bytes);
            return secret;
        }

        Path path() {
            byte[] bytes = bytes();
            return bytes == null ? null : Path.of(new String(bytes, PATHS));
        }

        <T> List<T> list(Function<Reader, T> item) {
            List<T> items = new ArrayList<>();
            for (long left = number(); left > 0; left--) {
                items.add(item.apply(this));
            }
            return items;
        }
    }
}
