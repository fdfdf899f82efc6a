package io.storewatch.recipes;

import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.netty.NettySslContextChannelCredentials;
import io.grpc.netty.NettySslContextServerCredentials;
import io.netty.handler.codec.http2.Http2SecurityUtil;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolConfig.Protocol;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectedListenerFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectorFailureBehavior;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import io.storewatch.Bundle;

/** The credentials of a gRPC server or channel. */
final class GrpcRecipe {
    private GrpcRecipe() {}

    static ServerCredentials serverCredentials(Bundle bundle) {
        return NettySslContextServerCredentials.create(http2(bundle, false));
    }

    static ChannelCredentials channelCredentials(Bundle bundle) {
        return NettySslContextChannelCredentials.create(http2(bundle, true));
    }

    private static SslContext http2(Bundle bundle, boolean isClient) {
        var alpn = new ApplicationProtocolConfig(
                Protocol.ALPN, SelectorFailureBehavior.NO_ADVERTISE, SelectedListenerFailureBehavior.ACCEPT, "h2");
        var ciphers = Http2SecurityUtil.CIPHERS;
        var filter = SupportedCipherSuiteFilter.INSTANCE;
        return new JdkSslContext(bundle.sslContext(), isClient, ciphers, filter, alpn, ClientAuth.REQUIRE, null, false);
    }
}
