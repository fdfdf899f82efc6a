package io.storewatch.activemq;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnector;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectorOptionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            needClientAuht=true                           | Write needClientAuth,
            needclientauth=true                           | Write needClientAuth,
            transport.needClientAut=true                  | Write transport.needClientAuth,
            trasport.needClientAuth=true                  | Write transport.needClientAuth,
            enabledProtocols=TLSv1.3                      | Write transport.enabledProtocols,
            wireformat.maxFrameSize=1024                  | Write wireFormat.maxFrameSize,
            wireFormat.maxFramSize=1024                   | Write wireFormat.maxFrameSize,
            needClientAuth=ture                           | neither true nor false
            needClientAuth                                | neither true nor false
            needClientAuth=true;maximumConnections=5      | neither true nor false
            maximumConnections=1k                         | not a whole number
            wireFormat=opnwire                            | no wire format
            transport.enabledProtocols=TLSv1.2,TLS1.3     | TLS1.3
            transport.enabledCipherSuites=TLS_AES_128_GCM | TLS_AES_128_GCM
            """)
    void aMistakeIsNamedWithItsRemedy(String query, String remedy) throws Exception {
        assertThat(mistakes(query))
                .singleElement()
                .asString()
                .contains("The option " + query.split("=", -1)[0] + " ", "port 61617", remedy);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "maximumConnections=1000&wireFormat.maxFrameSize=104857600&wireFormat=default",
                "needClientAuth=TRUE&transport.wantClientAuth=false&transport.verifyHostName=false",
                "transport.enabledProtocols=TLSv1.2,TLSv1.3&transport.enabledCipherSuites=TLS_AES_128_GCM_SHA256",
                "transport.soWriteTimeout=15000&transport.soTimeout=0&transport.threadName&transport.closeAsync=false",
                "transport.defaultKeepAlive=60000&transport.hbGracePeriodMultiplier=1.5&transport.transformer=jms",
                "auto.protocols=default,stomp&wireFormat.amqp.maxFrameSize=1&wireFormat.maxAmqpFrameSize=1",
                "allowLinkStealing=true&tcpNoDelay=true&jms.useAsyncSend=true&transport.useInactivityMonitor=false"
            })
    void theOptionsOfEveryProtocolPass(String query) throws Exception {
        assertThat(mistakes(query)).isEmpty();
    }

    private static List<String> mistakes(String query) throws Exception {
        TransportConnector connector = new TransportConnector();
        connector.setUri(new URI("auto+ssl://127.0.0.1:61617?" + query));
        BrokerService broker = new BrokerService();
        broker.addConnector(connector);
        return ConnectorOptions.mistakes(broker);
    }
}
