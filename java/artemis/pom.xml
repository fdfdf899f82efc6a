<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.storewatch</groupId>
    <artifactId>storewatch-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>storewatch-artemis</artifactId>
  <description>Makes the acceptors and connectors of Artemis follow their stores</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <slf4j.version>2.0.20</slf4j.version>
    <artemis.version>2.57.0</artemis.version>
    <!-- The oldest release that is tested, and the newest whose distribution Maven serves. -->
    <artemis.distribution.version>2.40.0</artemis.distribution.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.artemis</groupId>
      <artifactId>artemis-server</artifactId>
      <version>${artemis.version}</version>
      <scope>provided</scope>
    </dependency>

    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-fixtures</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- For sslProvider=OPENSSL. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-tcnative-boringssl-static</artifactId>
      <version>2.0.81.Final</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.prometheus.jmx</groupId>
      <artifactId>jmx_prometheus_javaagent</artifactId>
      <version>1.0.1</version>
      <scope>test</scope>
    </dependency>
    <!-- Its jar is built first, for the JVMs that are started with it. -->
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-agent</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>distribution</id>
            <phase>process-test-resources</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <skip>${maven.test.skip}</skip>
              <artifactItems>
                <artifactItem>
                  <groupId>org.apache.activemq</groupId>
                  <artifactId>apache-artemis</artifactId>
                  <version>${artemis.distribution.version}</version>
                  <classifier>bin</classifier>
                  <type>zip</type>
                  <includes>*/lib/*.jar</includes>
                  <outputDirectory>${project.build.directory}</outputDirectory>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Bundles last as long as the JVM, and would count the deletion of an earlier class's files. -->
          <reuseForks>false</reuseForks>
          <systemPropertyVariables>
            <artemis.distribution>${project.build.directory}/apache-artemis-${artemis.distribution.version}</artemis.distribution>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
