<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.storewatch</groupId>
    <artifactId>storewatch-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>storewatch-benchmarks</artifactId>
  <description>Times storewatch beside ZooKeeper, Jetty and Kafka's own factory. Never shipped.</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.install.skip>true</maven.install.skip>
    <slf4j.version>2.0.20</slf4j.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-fixtures</artifactId>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-kafka</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-kafka-fixtures</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.zookeeper</groupId>
      <artifactId>zookeeper</artifactId>
      <version>3.9.6</version>
      <exclusions>
        <!-- Large, and not used by its reloading. -->
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>netty-tcnative-boringssl-static</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-util</artifactId>
      <version>12.1.15</version>
    </dependency>
    <!-- Its jar is built first, for the JVMs that are started with it. -->
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-agent</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
    </dependency>
  </dependencies>
</project>
