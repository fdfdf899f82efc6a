package io.storewatch;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Link;
import io.storewatch.fixtures.Tls;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;

/** Connects a bundle to peers that know nothing of storewatch, in each way that it can be. */
abstract class WithPeers extends WithReloader {
    private final List<AutoCloseable> opened = new ArrayList<>();

    /** {@code plays} is the part of the bundle. */
    record Way(Usage plays, Link.Kind kind, String protocol) {}

    static List<Way> ways() {
        List<Way> ways = new ArrayList<>();
        for (Usage plays : Usage.values()) {
            for (Link.Kind kind : Link.Kind.values()) {
                ways.add(new Way(plays, kind, "TLSv1.2"));
                ways.add(new Way(plays, kind, "TLSv1.3"));
            }
        }
        return ways;
    }

    @AfterEach
    void closeLinks() throws Exception {
        for (AutoCloseable link : opened) {
            link.close();
        }
    }

    /** Its own key is from {@link #authority}, whose list is at {@code list}. */
    Bundle.Builder bundle(String name, Authority... trusted) {
        return reloader.bundle(name)
                .keyStore(keys(authority.issue().pem()))
                .trustStore(trust(trusted))
                .revocationList(Store.at(put("list", authority.revoke())));
    }

    static Identity named(String name, Authority issuer) {
        return issuer.leaf().subject("CN=" + name).issue();
    }

    /** The open connections by the subject of the peer. */
    static Map<String, Long> open(Bundle bundle) {
        return bundle.status().peers().byAuthority().stream()
                .flatMap(peers -> peers.certificates().stream())
                .collect(Collectors.toMap(Peers.Peer::subject, Peers.Peer::openConnections, Long::sum));
    }

    /** One peer of a bundle. Its later connections offer the session of the earlier. */
    final class Remote {
        final Way way;
        private final SSLContext client;
        private final Link.Server server;

        Remote(Bundle bundle, Identity identity, Way way) throws IOException {
            SSLContext own = Tls.context(identity, authority);
            this.way = way;
            client = way.plays == Usage.SERVER ? own : bundle.sslContext();
            server = new Link.Server(way.plays == Usage.SERVER ? bundle.sslContext() : own);
            opened.add(server);
        }

        Link connect() throws IOException {
            Link link = prepare().shakeHands();
            opened.add(link);
            return link;
        }

        Link.Unstarted prepare() throws IOException {
            return server.prepare(client, way.kind, way.protocol);
        }

        /** The engine or socket that the bundle made. */
        Object ownEnd(Link link) {
            return way.plays == Usage.SERVER ? link.server() : link.client();
        }
    }
}
