package io.storewatch.activemq;

import io.storewatch.fixtures.Unchecked;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.Collection;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.net.ssl.SSLContext;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.SslContext;

/** One connection of ActiveMQ's own client. It does not reconnect. */
final class Client implements AutoCloseable {
    private final Connection connection;
    private final Session session;
    private final MessageProducer producer;

    Client(String url, SSLContext tls, String user) throws JMSException {
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(url);
        factory.setWatchTopicAdvisories(false);
        SslContext context = new SslContext();
        context.setSSLContext(tls);
        SslContext.setCurrentSslContext(context);
        try {
            connection = factory.createConnection(user, Site.USER_PASSWORD);
        } finally {
            SslContext.setCurrentSslContext(null);
        }
        connection.start();
        session = connection.createSession();
        producer = session.createProducer(null);
    }

    /** Returns when the broker has stored the message. */
    void send(String queue, String text) throws JMSException {
        producer.send(session.createQueue(queue), session.createTextMessage(text));
    }

    void consume(String queue, Collection<String> received) throws JMSException {
        Session consuming = connection.createSession();
        consuming
                .createConsumer(consuming.createQueue(queue))
                .setMessageListener(message -> received.add(Unchecked.get(((TextMessage) message)::getText)));
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (JMSException e) {
            Logger.getLogger("client").log(Level.FINE, "the broker had closed the connection", e);
        }
    }
}
