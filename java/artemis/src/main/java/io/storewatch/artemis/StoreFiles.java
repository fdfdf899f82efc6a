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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import org.apache.activemq.artemis.utils.ClassloadingUtil;

/**
 * Turns Artemis's settings into stores, finding each file where Artemis would. Null stands for no store.
 *
 * @param firstCertificateOnly the trust store's file, if only its first certificate is trusted
 */
record StoreFiles(Store keys, Store trust, Store revocations, Path firstCertificateOnly) {
    private static final String PEM_ALIAS = "pem";
    private static final String KEY_SOURCE = "source.key";
    private static final String SYSTEM = "system";
    /** The certificates of a PEM file are numbered. */
    private static final String FIRST_CERTIFICATE = "1";

    static StoreFiles of(Settings settings) throws NotFollowedException {
        Store keys = store(settings, "keystore", settings.path("keystore"), settings.text("keystoreAlias"));
        Path firstOnly = firstCertificateOnly(settings);
        Store trust = null;
        for (String source : sources(settings.path("truststore"))) {
            boolean system = SYSTEM.equals(source) && !Files.exists(file("truststorePath", source));
            trust = join(trust, system ? Store.system() : store(settings, "truststore", source, null));
        }
        Store lists = null;
        if (settings.text("crlPath") != null) {
            if (trust == null) {
                throw new NotFollowedException("crlPath has no effect without trustStorePath.");
            }
            for (String source : sources(settings.text("crlPath"))) {
                lists = join(lists, Store.at(file("crlPath", source)));
            }
        }
        return new StoreFiles(
                keys == null ? null : keys.keyPassword(chars(settings.text("keyPassword"))),
                firstOnly == null ? trust : trust.alias(FIRST_CERTIFICATE),
                lists,
                firstOnly);
    }

    /** Returns what the settings' PEMCFG files say now. A bundle keeps the PEM files that they named at its start. */
    static List<Properties> listings(Settings settings) throws NotFollowedException {
        List<Properties> listings = new ArrayList<>();
        for (String store : List.of("keystore", "truststore")) {
            if (upper(settings.text(store + "Type")).equals("PEMCFG") && settings.path(store) != null) {
                for (String source : sources(settings.path(store))) {
                    Path file = file(store + "Path", source);
                    if (Files.isRegularFile(file)) {
                        listings.add(listing(file));
                    }
                }
            }
        }
        return listings;
    }

    boolean isEmpty() {
        return keys == null && trust == null;
    }

    /** Commas part several sources, unless Artemis would find one store at the whole text. Null is one source. */
    private static List<String> sources(String location) throws NotFollowedException {
        if (location == null || !location.contains(",") || Files.exists(file("its path", location))) {
            return Collections.singletonList(location);
        }
        List<String> sources =
                Arrays.stream(location.split(",", -1)).map(String::strip).toList();
        if (sources.contains("")) {
            // It would stand for the working folder.
            throw new NotFollowedException("a list of paths has an empty entry. Remove the extra comma.");
        }
        return sources;
    }

    private static Store join(Store sources, Store next) {
        return sources == null ? next : sources.and(next);
    }

    /** Artemis cannot read a folder or several sources, so all of their certificates count. */
    private static Path firstCertificateOnly(Settings settings) throws NotFollowedException {
        String type = upper(settings.text("truststoreType"));
        String path = settings.path("truststore");
        if (path == null
                || !HostAssumptions.TRUSTS_FIRST_CERTIFICATE.contains(type)
                || sources(path).size() > 1) {
            return null;
        }
        Path file = file("truststorePath", path);
        if (Files.isDirectory(file) || (path.equals(SYSTEM) && !Files.exists(file))) {
            return null;
        }
        return type.equals("PEM") ? file : certificateSource("truststorePath", listing(file));
    }

    private static Store store(Settings settings, String name, String path, String alias) throws NotFollowedException {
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
        Properties listing = listing(file);
        String key = listing.getProperty(KEY_SOURCE);
        return Store.at(certificateSource(setting, listing))
                .keyFile(key == null ? null : pemSource(setting, key))
                .alias(listing.getProperty("alias", PEM_ALIAS).equals(alias) ? null : alias);
    }

    private static Properties listing(Path file) throws NotFollowedException {
        Properties listing = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            listing.load(in);
        } catch (IOException e) {
            throw new NotFollowedException("the PEMCFG file cannot be read (" + e + ").", e);
        }
        return listing;
    }

    private static Path certificateSource(String setting, Properties listing) throws NotFollowedException {
        List<String> certificates = listing.stringPropertyNames().stream()
                .filter(name -> name.startsWith("source.") && !name.equals(KEY_SOURCE))
                .toList();
        if (certificates.size() != 1) {
            throw new NotFollowedException(
                    "a PEMCFG file must have one source, and may have " + KEY_SOURCE + " beside it.");
        }
        return pemSource(setting, listing.getProperty(certificates.get(0)));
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
