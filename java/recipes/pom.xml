<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.storewatch</groupId>
    <artifactId>storewatch-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>storewatch-recipes</artifactId>
  <description>The Java code of docs/recipes.md, run against the real libraries. Never shipped.</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <slf4j.version>2.0.18</slf4j.version>
    <spring-boot.version>4.2.0</spring-boot.version>
    <grpc.version>1.85.1</grpc.version>
    <!-- Otherwise each answer of the JDK's server waits for a delayed acknowledgement. -->
    <test.jvm.options>-Dsun.net.httpserver.nodelay=true</test.jvm.options>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-tomcat</artifactId>
      <version>${spring-boot.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-autoconfigure</artifactId>
      <version>${spring-boot.version}</version>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-server</artifactId>
      <version>12.1.11</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty</artifactId>
      <version>${grpc.version}</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <version>${grpc.version}</version>
    </dependency>
    <dependency>
      <groupId>com.squareup.okhttp3</groupId>
      <artifactId>okhttp-jvm</artifactId>
      <version>5.5.1</version>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-fixtures</artifactId>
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
</project>
