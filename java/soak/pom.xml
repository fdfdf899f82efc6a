<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.storewatch</groupId>
    <artifactId>storewatch-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>storewatch-soak</artifactId>
  <description>Long runs that measure a whole JVM, and so need one to themselves. Never shipped.</description>

  <properties>
    <!-- Keeps the JVM's own memory and threads still, so that what grows is a leak. -->
    <test.jvm.options>-Xms96m -Xmx96m -XX:+AlwaysPreTouch -XX:SoftRefLRUPolicyMSPerMB=0 -XX:MarkSweepDeadRatio=0
      -XX:-UseDynamicNumberOfCompilerThreads -XX:NativeMemoryTracking=summary</test.jvm.options>
    <jar.skipIfEmpty>true</jar.skipIfEmpty>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-fixtures</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- A trim leaves the free end of each thread's arena resident, which would pass for a leak of megabytes. -->
          <environmentVariables>
            <MALLOC_ARENA_MAX>1</MALLOC_ARENA_MAX>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
