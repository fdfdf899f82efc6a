package io.storewatch.command;

import io.storewatch.internal.LogText;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The report for people: the table, the authorities, what needs attention, and the verdicts. */
final class StatusText {
    private static final int SERIAL_LENGTH = "01:23:45:67".length();

    private final Survey survey;
    private final Legend legend;
    private final List<String> lines = new ArrayList<>();

    private StatusText(Survey survey, Legend legend) {
        this.survey = survey;
        this.legend = legend;
    }

    static String write(Survey survey, List<Verdict> verdicts) {
        StatusText text = new StatusText(survey, new Legend(survey, verdicts));
        text.addTable();
        if (!text.legend.isEmpty()) {
            text.lines.add("");
            text.lines.addAll(text.legend.lines());
        }
        text.addFindings();
        verdicts.forEach(text::addVerdict);
        if (verdicts.stream().anyMatch(verdict -> verdict.condition == Condition.NONE_USES)) {
            text.addTimesWatched();
        }
        return text.lines.stream().map(LogText::escape).collect(Collectors.joining("\n"));
    }

    private void addTable() {
        Columns table = new Columns(
                "LISTENER", "NODE", "STATE", "SERVES", "SERIAL", "EXPIRES", "ISSUER", "TRUSTS", "CONNECTIONS");
        for (Row row : survey.rows) {
            BundleView bundle = row.bundle;
            String state = bundle.state().label().replace('_', ' ');
            if (!bundle.complete) {
                String subject = Objects.requireNonNullElse(bundle.subject, "?");
                table.add(row.listener, row.node, state, subject, "?", "?", "?", "?", "?");
                continue;
            }
            table.add(
                    row.listener,
                    row.node,
                    state,
                    first(bundle.leaves, leaf -> leaf.subject) + others(bundle.leaves),
                    first(bundle.leaves, StatusText::shortSerial),
                    first(bundle.leaves, leaf -> Words.date(leaf.expiry)),
                    issuers(bundle.leaves) + mark(survey.issuersDiffer(row.listener)),
                    legend.letters(bundle.trusted) + mark(survey.trustDiffers(row.listener)),
                    connections(bundle.peers));
            if (bundle.hasOtherLeavesOnDisk() || bundle.hasOtherTrustOnDisk()) {
                table.add(
                        "",
                        "",
                        "(on disk)",
                        first(bundle.leavesOnDisk, leaf -> leaf.subject) + others(bundle.leavesOnDisk),
                        first(bundle.leavesOnDisk, StatusText::shortSerial),
                        first(bundle.leavesOnDisk, leaf -> Words.date(leaf.expiry)),
                        issuers(bundle.leavesOnDisk),
                        legend.letters(bundle.trustedOnDisk));
            }
        }
        survey.nodes.stream()
                .filter(node -> node.bundles.isEmpty())
                .forEach(node -> table.add("-", node.address, node.errorCode));
        lines.addAll(table.lines());
        if (survey.listeners().stream().anyMatch(name -> survey.trustDiffers(name) || survey.issuersDiffer(name))) {
            lines.add("* The nodes differ in this.");
        }
    }

    private void addFindings() {
        List<Finding> findings = new ArrayList<>(survey.failures());
        for (String listener : survey.listeners()) {
            if (survey.issuersDiffer(listener)) {
                findings.add(new Finding(null, listener, "The nodes serve certificates of different authorities."));
            }
        }
        for (Row row : survey.completeRows()) {
            List<CertificateView> lacking = survey.lacking(row);
            if (!lacking.isEmpty()) {
                findings.add(row.finding("It does not trust " + names(lacking) + ", which another node does."));
            }
        }
        survey.rows.forEach(row -> row.bundle.warnings().forEach(warning -> findings.add(row.finding(warning))));
        for (NodeView node : survey.nodes) {
            node.warnings.forEach(warning -> findings.add(new Finding(node.address, null, warning)));
        }
        if (findings.isEmpty()) {
            addSection("Every node serves what is on its disk, and no two differ in their authorities.", findings);
        } else {
            addSection("Needs attention:", findings);
        }
    }

    private void addVerdict(Verdict verdict) {
        String heading = verdict.condition.option()
                + (verdict.holds() ? " holds for " : " does not hold for ")
                + legend.name(verdict.authority);
        if (!verdict.holds()) {
            addSection(heading + ":", verdict.objections);
        } else if (survey.hasSeen(verdict.authority)) {
            addSection(heading + ".", List.of());
        } else {
            addSection(heading + ". No node trusts it or has seen it, so check that it is the right file.", List.of());
        }
    }

    private void addTimesWatched() {
        List<Finding> times = new ArrayList<>();
        for (NodeView node : survey.nodes) {
            node.bundles.stream()
                    .filter(bundle -> bundle.complete)
                    .map(bundle -> bundle.peers.watched)
                    .min(Comparator.naturalOrder())
                    .ifPresent(watched -> times.add(new Finding(node.address, null, timeWatched(watched))));
        }
        if (!times.isEmpty()) {
            addSection("Each node knows only of the peers since it began to watch:", times);
        }
    }

    private static String timeWatched(Duration watched) {
        return Words.duration(watched) + " ago"
                + (watched.compareTo(PeersView.RECENT) < 0 ? ", which is less than a day." : ".");
    }

    private void addSection(String heading, List<Finding> findings) {
        lines.add("");
        lines.add(heading);
        findings.forEach(finding -> lines.add("  " + finding));
    }

    private String names(List<CertificateView> authorities) {
        return authorities.size() > Legend.SMALL
                ? authorities.size() + " authorities"
                : authorities.stream()
                        .map(authority -> legend.name(authority.chain.get(0)))
                        .collect(Collectors.joining(" or "));
    }

    private String issuers(List<CertificateView> leaves) {
        return leaves.isEmpty()
                ? "-"
                : leaves.stream()
                        .map(leaf -> {
                            X509Certificate authority = survey.authorityOf(leaf);
                            return authority == null ? leaf.issuer : legend.letter(authority);
                        })
                        .distinct()
                        .collect(Collectors.joining(" "));
    }

    private String connections(PeersView peers) {
        if (peers.notTracked != null) {
            return "?";
        }
        return peers.recent().isEmpty()
                ? "-"
                : peers.recent().stream()
                        .map(ofOne -> legend.letter(ofOne.certificate) + ":" + ofOne.openConnections)
                        .sorted()
                        .collect(Collectors.joining(" "));
    }

    /** Of several leaves the table shows the one that expires first. */
    private static String first(List<CertificateView> leaves, Function<CertificateView, String> cell) {
        return leaves.stream()
                .min(Comparator.comparing(leaf -> leaf.expiry))
                .map(cell)
                .orElse("-");
    }

    private static String others(List<CertificateView> leaves) {
        return leaves.size() > 1 ? " +" + (leaves.size() - 1) : "";
    }

    private static String shortSerial(CertificateView leaf) {
        int excess = leaf.serial.length() - SERIAL_LENGTH;
        return excess > 0 ? "..." + leaf.serial.substring(excess) : leaf.serial;
    }

    private static String mark(boolean differs) {
        return differs ? " *" : "";
    }
}
