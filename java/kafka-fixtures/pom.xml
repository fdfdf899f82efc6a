<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.storewatch</groupId>
    <artifactId>storewatch-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>storewatch-kafka-fixtures</artifactId>
  <description>Starts real Kafka brokers for the tests and the demo. Never shipped.</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-fixtures</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>${kafka.version}</version>
    </dependency>
  </dependencies>
</project>
