package io.storewatch.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads the file that a condition names. A file that is of no use is an {@link IllegalArgumentException}. */
final class AuthorityFile {
    private static final int LIMIT = 4 << 20;
    private static final String ADVICE = " Give the authority's certificate as DER, or as PEM in UTF-8.";
    /** Left to itself, the JVM silently overlooks a block that is indented or follows a byte order mark. */
    private static final Pattern PEM_BLOCK = Pattern.compile("-----BEGIN (?:TRUSTED |X509 )?CERTIFICATE-----([^-]*)");

    private AuthorityFile() {}

    static List<X509Certificate> read(Path file, Condition condition) {
        List<X509Certificate> authorities = parse(file, content(file));
        for (X509Certificate authority : authorities) {
            // Nothing is issued by a leaf, so naming one by mistake would always hold.
            if (condition == Condition.NONE_USES && authority.getBasicConstraints() < 0 && !Issuers.isRoot(authority)) {
                throw new IllegalArgumentException(file + " holds " + authority.getSubjectX500Principal()
                        + ", which is no authority. Give the certificate of the authority alone.");
            }
        }
        return authorities;
    }

    private static byte[] content(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(LIMIT + 1);
            if (content.length > LIMIT) {
                throw new IllegalArgumentException(file + " is larger than 4 MiB. Give the authority's certificate.");
            }
            return content;
        } catch (IOException e) {
            throw new IllegalArgumentException(file + " cannot be read (" + e + "). Check the path.", e);
        }
    }

    private static List<X509Certificate> parse(Path file, byte[] content) {
        Set<Certificate> certificates = new LinkedHashSet<>();
        try {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            Matcher block = PEM_BLOCK.matcher(new String(content, ISO_8859_1));
            while (block.find()) {
                byte[] der = Base64.getMimeDecoder().decode(block.group(1));
                certificates.add(factory.generateCertificate(new ByteArrayInputStream(der)));
            }
            if (certificates.isEmpty()) {
                certificates.addAll(factory.generateCertificates(new ByteArrayInputStream(content)));
            }
        } catch (CertificateException | IllegalArgumentException e) {
            throw new IllegalArgumentException(file + " is damaged, or is no certificate file." + ADVICE, e);
        }
        if (certificates.isEmpty()) {
            throw new IllegalArgumentException(file + " holds no certificate." + ADVICE);
        }
        return certificates.stream().map(X509Certificate.class::cast).collect(Collectors.toList());
    }
}
