package io.storewatch.activemq;

import io.storewatch.Bundle;
import io.storewatch.Store;
import io.storewatch.StoreKind;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.activemq.spring.Utils;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;

/** A store's location is a path, a URL or a name on the class path, as it is for ActiveMQ. */
final class StoreLocations {
    private StoreLocations() {}

    private static boolean canFollow(String location) throws IOException {
        Resource resource = Utils.resourceFromString(location);
        return resource.isFile() || isMissingPath(resource);
    }

    static Store store(String location) throws IOException {
        if (canFollow(location)) {
            return Store.at(file(location));
        }
        try (InputStream in = Utils.resourceFromString(location).getInputStream()) {
            return Store.of(in.readAllBytes());
        }
    }

    /** Has the bundle's status say so if the location is set and is not a file. */
    static void noteIfReadOnce(Bundle bundle, StoreKind kind, String property, String location) throws IOException {
        if (location != null && !canFollow(location)) {
            String reason =
                    "The " + property + " of the sslContext is not a file, so it is read once. Name a file to follow.";
            bundle.notes().setNotFollowed(kind, reason);
        }
    }

    static Path file(String location) throws IOException {
        Resource resource = Utils.resourceFromString(location);
        return (isMissingPath(resource) ? Path.of(location) : resource.getFile().toPath()).toAbsolutePath();
    }

    static Optional<Path> existingFile(String location) {
        try {
            return SpringBrokers.pathOf(Utils.resourceFromString(location)).filter(Files::isRegularFile);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** ActiveMQ takes a path that does not exist for a name on the class path. */
    private static boolean isMissingPath(Resource resource) {
        return resource instanceof ClassPathResource && !resource.exists();
    }
}
