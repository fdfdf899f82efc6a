package io.storewatch.artemis;

import io.storewatch.Store;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import org.apache.activemq.artemis.utils.ClassloadingUtil;

/** Turns Artemis's settings into stores, finding each file where Artemis would. Null stands for no store. */
record StoreFiles(Store keys, Store trust, Store revocations) {
    private static final String PEM_ALIAS = "pem";
    private static final String KEY_SOURCE = "source.key";

    static StoreFiles of(Settings settings) throws NotFollowedException {
        Store keys = store(settings, "keystore", settings.text("keystoreAlias"));
        Store trust = store(settings, "truststore", null);
        String crlPath = settings.text("crlPath");
        if (crlPath != null && trust == null) {
            throw new NotFollowedException("crlPath has no effect without trustStorePath.");
        }
        return new StoreFiles(
                keys == null ? null : keys.keyPassword(chars(settings.text("keyPassword"))),
                trust,
                crlPath == null ? null : Store.at(file("crlPath", crlPath)));
    }

    boolean isEmpty() {
        return keys == null && trust == null;
    }

    private static Store store(Settings settings, String name, String alias) throws NotFollowedException {
        String path = settings.path(name);
        String provider = settings.text(name + "Provider");
        String type = settings.text(name + "Type");
        char[] password = chars(settings.text(name + "Password"));
        if (path == null && !upper(provider).contains("PKCS11")) {
            return null;
        }
        if (upper(type).equals("PKCS11")) {
            return Store.of(new byte[0])
                    .type(type)
                    .provider(provider)
                    .password(password)
                    .alias(alias);
        }
        if (path == null) {
            throw new NotFollowedException(name + "Provider names a hardware store.");
        }
        Path file = file(name + "Path", path);
        // These are the types of Artemis's PEM provider, whose one key always has the same alias.
        return switch (upper(type)) {
            case "PEM", "PEMCA" -> Store.at(file).password(password).alias(PEM_ALIAS.equals(alias) ? null : alias);
            case "PEMCFG" -> pemSources(name + "Path", file, alias).password(password);
            default ->
                Store.at(file).type(type).provider(provider).password(password).alias(alias);
        };
    }

    /** A PEMCFG file names PEM files. They are followed, and it is not. */
    private static Store pemSources(String setting, Path file, String alias) throws NotFollowedException {
        Properties listing = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            listing.load(in);
        } catch (IOException e) {
            throw new NotFollowedException("the PEMCFG file cannot be read (" + e + ").", e);
        }
        Set<String> names = listing.stringPropertyNames();
        List<String> certificates = names.stream()
                .filter(name -> name.startsWith("source.") && !name.equals(KEY_SOURCE))
                .toList();
        if (certificates.size() != 1) {
            throw new NotFollowedException(
                    "a PEMCFG file must have one source, and may have " + KEY_SOURCE + " beside it.");
        }
        return Store.at(pemSource(setting, listing.getProperty(certificates.get(0))))
                .keyFile(names.contains(KEY_SOURCE) ? pemSource(setting, listing.getProperty(KEY_SOURCE)) : null)
                .alias(listing.getProperty("alias", PEM_ALIAS).equals(alias) ? null : alias);
    }

    private static Path pemSource(String setting, String source) throws NotFollowedException {
        if (!source.startsWith("classpath:")) {
            return Path.of(source.replaceFirst("^file://", "")).toAbsolutePath();
        }
        URL resource = ClassloadingUtil.findResource(source.substring("classpath:".length()));
        if (resource == null) {
            throw new NotFollowedException(source + " is not on the class path.");
        }
        return file(setting, resource);
    }

    /** A location is a URL, else a path, else a name on the class path. */
    @SuppressWarnings("deprecation") // Artemis parses with URL, which takes the spaces that URI refuses.
    private static Path file(String setting, String location) throws NotFollowedException {
        try {
            return file(setting, new URL(location));
        } catch (MalformedURLException notUrl) {
            Path path = Path.of(location).toAbsolutePath();
            URL resource = Files.isRegularFile(path) ? null : ClassloadingUtil.findResource(location);
            return resource == null ? path : file(setting, resource);
        }
    }

    private static Path file(String setting, URL url) throws NotFollowedException {
        if (!url.getProtocol().equals("file") || !Set.of("", "localhost").contains(url.getHost())) {
            throw new NotFollowedException(setting + " is not a file on this machine.");
        }
        // In a path, unlike a form, a plus sign is itself.
        return Path.of(URLDecoder.decode(url.getFile().replace("+", "%2B"), StandardCharsets.UTF_8))
                .toAbsolutePath();
    }

    private static String upper(String text) {
        return text == null ? "" : text.toUpperCase(Locale.ROOT);
    }

    private static char[] chars(String password) {
        return password == null ? null : password.toCharArray();
    }
}
