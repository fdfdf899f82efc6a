package io.storewatch.command;

import static io.storewatch.command.CertificateView.fingerprints;

import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The answers of all nodes, side by side for each listener. */
final class Survey {
    final List<NodeView> nodes;
    /** By listener, and then in the order of the nodes. */
    final List<Row> rows = new ArrayList<>();
    /** Every authority that some node trusts, has on disk or has peers of, with its subject. The oldest come first. */
    final Map<X509Certificate, String> authorities = new LinkedHashMap<>();

    private final Map<String, List<Row>> completeRows = new TreeMap<>();

    Survey(List<NodeView> nodes, Function<BundleView, List<String>> listeners) {
        this.nodes = nodes;
        for (NodeView node : nodes) {
            for (BundleView bundle : node.bundles) {
                listeners.apply(bundle).forEach(listener -> rows.add(new Row(node.address, listener, bundle)));
            }
        }
        rows.sort(Comparator.comparing(row -> row.listener));
        rows.stream()
                .filter(row -> row.bundle.complete)
                .forEach(row -> completeRows
                        .computeIfAbsent(row.listener, listener -> new ArrayList<>())
                        .add(row));
        collectAuthorities();
    }

    /** Whether every node told all that was asked. */
    boolean isComplete() {
        return nodes.stream().allMatch(node -> node.errorCode == null);
    }

    List<Row> completeRows() {
        return completeRows.values().stream().flatMap(List::stream).collect(Collectors.toList());
    }

    /** The certificates that a leaf leads to, the leaf first. */
    List<X509Certificate> pathOf(CertificateView leaf) {
        return Issuers.complete(leaf.chain, List.copyOf(authorities.keySet()));
    }

    List<X509Certificate> pathOf(X509Certificate authority) {
        return Issuers.complete(List.of(authority), List.copyOf(authorities.keySet()));
    }

    /** The topmost certificate that the leaf leads to, or null if nothing is known of its issuer. */
    X509Certificate authorityOf(CertificateView leaf) {
        List<X509Certificate> path = pathOf(leaf);
        X509Certificate top = path.get(path.size() - 1);
        // A key store may hold an earlier issue of a root that the nodes trust.
        return authorities.keySet().stream()
                .filter(authority -> !authorities.containsKey(top) && Issuers.belongsTo(top, authority))
                .findFirst()
                .orElse(path.size() > 1 || Issuers.isRoot(top) ? top : null);
    }

    /** Whether some node trusts the authority, or has had peers of it. */
    boolean hasSeen(X509Certificate authority) {
        return authorities.containsKey(authority)
                || rows.stream()
                        .flatMap(row -> row.bundle.peers.authorities.stream())
                        .anyMatch(peers -> peers.intermediates.contains(authority));
    }

    boolean trustDiffers(String listener) {
        return differs(listener, bundle -> fingerprints(bundle.trusted));
    }

    boolean issuersDiffer(String listener) {
        return differs(
                listener,
                bundle -> bundle.leaves.stream()
                        .map(leaf -> {
                            X509Certificate authority = authorityOf(leaf);
                            return authority == null ? leaf.issuer : authority.getPublicKey();
                        })
                        .collect(Collectors.toSet()));
    }

    /** The authorities that some node trusts on the row's listener, and the row does not. */
    List<CertificateView> lacking(Row row) {
        Map<String, CertificateView> lacking = new LinkedHashMap<>();
        completeRows.get(row.listener).stream()
                .flatMap(other -> other.bundle.trusted.stream())
                .forEach(authority -> lacking.put(authority.fingerprint, authority));
        row.bundle.trusted.forEach(authority -> lacking.remove(authority.fingerprint));
        return List.copyOf(lacking.values());
    }

    List<Finding> failures() {
        return nodes.stream()
                .filter(node -> node.errorCode != null)
                .map(node -> new Finding(node.address, null, node.errorMessage))
                .collect(Collectors.toList());
    }

    Set<String> listeners() {
        return completeRows.keySet();
    }

    private boolean differs(String listener, Function<BundleView, Object> aspect) {
        return completeRows.getOrDefault(listener, List.of()).stream()
                        .map(row -> aspect.apply(row.bundle))
                        .distinct()
                        .count()
                > 1;
    }

    private void collectAuthorities() {
        Map<X509Certificate, String> found = new LinkedHashMap<>();
        for (Row row : rows) {
            Stream.concat(row.bundle.trusted.stream(), row.bundle.trustedOnDisk.stream())
                    .forEach(authority -> found.put(authority.chain.get(0), authority.subject));
            row.bundle.peers.authorities.stream()
                    .filter(peers -> peers.certificate != null)
                    .forEach(peers -> found.put(peers.certificate, peers.subject));
        }
        found.keySet().stream()
                .sorted(Comparator.comparing(X509Certificate::getNotBefore))
                .forEach(authority -> authorities.put(authority, found.get(authority)));
    }
}
