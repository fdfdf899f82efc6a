package io.storewatch;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.storewatch.fixtures.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A store as Kubernetes mounts it, behind a link to a folder, and the ways of changing it. */
final class Mount {
    private static final String NAME = "store";

    private final Path root;
    private final Path link;
    private Path folder;
    private int versions;

    Mount(Path root, byte[] content) throws IOException {
        this.root = Files.createDirectory(root);
        this.link = root.resolve("..data");
        swapFolder(content);
        Files.createSymbolicLink(path(), link.getFileName().resolve(NAME));
    }

    Path path() {
        return root.resolve(NAME);
    }

    Store store() {
        return Store.at(path()).password(Soak.PASSWORD.toCharArray());
    }

    void rename(byte[] content) {
        Stores.replace(folder.resolve(NAME), content);
    }

    void overwrite(byte[] content) throws IOException {
        Files.write(folder.resolve(NAME), content);
    }

    void delete() throws IOException {
        Files.deleteIfExists(folder.resolve(NAME));
    }

    void swapFolder(byte[] content) throws IOException {
        Path next = Files.createDirectory(root.resolve("..version-" + versions++));
        Files.write(next.resolve(NAME), content);
        Files.move(Files.createSymbolicLink(root.resolve("..data_tmp"), next.getFileName()), link, ATOMIC_MOVE);
        if (folder != null) {
            delete();
            Files.delete(folder);
        }
        folder = next;
    }
}
