package io.storewatch.command;

import java.util.List;

/** The report for programs. docs/status.md describes its fields, which must keep their names and meanings. */
final class StatusJson {
    private StatusJson() {}

    static String write(Survey survey, List<Verdict> verdicts, boolean holds) {
        return Json.object()
                .with("ok", holds)
                .with("nodes", Json.array(survey.nodes, StatusJson::node))
                .with("listeners", Json.array(survey.listeners(), listener -> listener(survey, listener)))
                .with("conditions", Json.array(verdicts, StatusJson::verdict))
                .toString();
    }

    private static Json node(NodeView node) {
        return Json.object()
                .with("node", node.address)
                .with("error", error(node.errorCode, node.errorMessage))
                .with("warnings", Json.array(node.warnings, warning -> warning))
                .with("bundles", Json.array(node.bundles, StatusJson::bundle));
    }

    private static Json listener(Survey survey, String listener) {
        return Json.object()
                .with("listener", listener)
                .with("trust_differs", survey.trustDiffers(listener))
                .with("issuers_differ", survey.issuersDiffer(listener));
    }

    private static Json bundle(BundleView bundle) {
        Json handover = Json.object().with("next_step", bundle.handoverStep).with("due", bundle.handoverTime);
        return Json.object()
                .with("reloader", bundle.reloader)
                .with("bundle", bundle.name)
                .with("listeners", Json.array(bundle.listeners, listener -> listener))
                .with("state", bundle.state().label())
                .with("generation", bundle.generation)
                .with("in_sync", bundle.inSync)
                .with("error", error(bundle.errorCode, bundle.error))
                .with("not_followed", bundle.notFollowed)
                .with("handover", bundle.handoverStep == null ? null : handover)
                .with("served", bundle.complete ? inventory(bundle.leaves, bundle.trusted) : null)
                .with("on_disk", bundle.diskDiffers ? inventory(bundle.leavesOnDisk, bundle.trustedOnDisk) : null)
                .with("peers", bundle.complete ? peers(bundle.peers) : null);
    }

    private static Json error(String code, String message) {
        return code == null ? null : Json.object().with("code", code).with("message", message);
    }

    private static Json inventory(List<CertificateView> leaves, List<CertificateView> authorities) {
        return Json.object()
                .with("leaves", Json.array(leaves, StatusJson::certificate))
                .with("authorities", Json.array(authorities, StatusJson::certificate));
    }

    private static Json certificate(CertificateView certificate) {
        return Json.object()
                .with("subject", certificate.subject)
                .with("issuer", certificate.issuer)
                .with("serial", certificate.serial)
                .with("fingerprint", certificate.fingerprint)
                .with("expiry", certificate.expiry);
    }

    private static Json peers(PeersView peers) {
        return Json.object()
                .with("watching_since", peers.watchingSince)
                .with("overflowed", peers.overflowed)
                .with("not_tracked", peers.notTracked)
                .with("unadmitted_connections", peers.unadmitted)
                .with("disconnected", peers.disconnected)
                .with("authorities", Json.array(peers.authorities, StatusJson::peersOfAuthority));
    }

    private static Json peersOfAuthority(PeersView.OfAuthority authority) {
        return Json.object()
                .with("subject", authority.subject)
                .with("fingerprint", authority.fingerprint())
                .with("open_connections", authority.openConnections)
                .with("last_seen", authority.lastSeen)
                .with("certificate_count", authority.certificateCount)
                .with("certificates", Json.array(authority.peers, StatusJson::peer));
    }

    private static Json peer(PeersView.Peer peer) {
        return certificate(peer.certificate)
                .with("open_connections", peer.openConnections)
                .with("last_seen", peer.lastSeen);
    }

    private static Json verdict(Verdict verdict) {
        return Json.object()
                .with("condition", verdict.condition.label())
                .with("subject", verdict.authority.getSubjectX500Principal())
                .with("fingerprint", Issuers.fingerprint(verdict.authority))
                .with("holds", verdict.holds())
                .with("objections", Json.array(verdict.objections, StatusJson::finding));
    }

    private static Json finding(Finding finding) {
        return Json.object()
                .with("node", finding.node)
                .with("listener", finding.listener)
                .with("message", finding.message);
    }
}
