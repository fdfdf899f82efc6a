package io.storewatch.activemq;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.storewatch.fixtures.Ports;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.h2.tools.Server;

/** A message store that brokers share. The test can take its lock, as another broker would, and let it go. */
interface SharedStore extends AutoCloseable {
    /** The element for {@code <persistenceAdapter>}. */
    String xml();

    /** What ActiveMQ logs each time that a broker begins to wait. */
    String waitingLine();

    /** Takes the lock, from a primary too. */
    void takeLock() throws IOException, SQLException;

    void releaseLock() throws IOException, SQLException;

    @Override
    void close() throws IOException, SQLException;

    /** KahaDB, with a file lock. */
    final class Folder implements SharedStore {
        private final Path folder;
        private FileChannel held;

        Folder(Path root) throws IOException {
            folder = Files.createDirectories(root.resolve("kahadb"));
        }

        @Override
        public String xml() {
            return """
                    <kahaDB directory="%s" lockKeepAlivePeriod="200" journalMaxFileLength="1mb">
                      <locker><shared-file-locker lockAcquireSleepInterval="100"/></locker>
                    </kahaDB>""".formatted(folder);
        }

        @Override
        public String waitingLine() {
            return "is locked by another server";
        }

        @Override
        public void takeLock() throws IOException {
            // A primary gives up when its lock file is replaced.
            Path next = folder.resolve("lock.new");
            FileChannel channel = FileChannel.open(next, CREATE_NEW, WRITE);
            channel.lock();
            Files.move(next, folder.resolve("lock"), StandardCopyOption.ATOMIC_MOVE);
            releaseLock();
            held = channel;
        }

        @Override
        public void releaseLock() throws IOException {
            if (held != null) {
                held.close();
            }
        }

        @Override
        public void close() throws IOException {
            releaseLock();
        }
    }

    /** A database server in this JVM, with a lease. */
    final class Database implements SharedStore {
        static final String PASSWORD = "first-database-password";

        private final Server server;
        private final String url;
        private final Connection connection;

        Database(Path root) throws SQLException {
            System.setProperty("h2.bindAddress", "127.0.0.1");
            String name = "mem:" + root.getFileName();
            int port = Ports.free();
            connection = DriverManager.getConnection("jdbc:h2:" + name, "broker", PASSWORD);
            server = Server.createTcpServer("-tcpPort", Integer.toString(port)).start();
            url = "jdbc:h2:tcp://127.0.0.1:" + port + "/" + name;
            execute("CREATE TABLE ACTIVEMQ_LOCK (ID BIGINT PRIMARY KEY, TIME BIGINT, BROKER_NAME VARCHAR(250))");
            execute("INSERT INTO ACTIVEMQ_LOCK (ID) VALUES (1)");
        }

        @Override
        public String xml() {
            return """
                    <jdbcPersistenceAdapter lockKeepAlivePeriod="200">
                      <adapter><defaultJDBCAdapter/></adapter>
                      <dataSource>
                        <bean xmlns="http://www.springframework.org/schema/beans" class="org.h2.jdbcx.JdbcDataSource">
                          <property name="URL" value="%s"/>
                          <property name="user" value="broker"/>
                          <property name="password" value="%s"/>
                        </bean>
                      </dataSource>
                      <locker><lease-database-locker lockAcquireSleepInterval="1000"/></locker>
                    </jdbcPersistenceAdapter>""".formatted(url, PASSWORD);
        }

        @Override
        public String waitingLine() {
            return "attempting to acquire exclusive lease";
        }

        @Override
        public void takeLock() throws SQLException {
            execute("UPDATE ACTIVEMQ_LOCK SET BROKER_NAME = 'rival', TIME = " + Long.MAX_VALUE);
        }

        @Override
        public void releaseLock() throws SQLException {
            execute("UPDATE ACTIVEMQ_LOCK SET BROKER_NAME = NULL, TIME = 0 WHERE BROKER_NAME = 'rival'");
        }

        void execute(String sql) throws SQLException {
            try (Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        }

        @Override
        public void close() throws SQLException {
            server.stop();
            connection.close();
        }
    }
}
