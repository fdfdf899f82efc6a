<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.storewatch</groupId>
    <artifactId>storewatch-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>storewatch-dist</artifactId>
  <packaging>pom</packaging>
  <description>Merges the core into the module of each broker. SLF4J stays out, because every broker has it.</description>

  <dependencies>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-kafka</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-activemq</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-artemis</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <!-- The core's module descriptor does not describe a merged jar. -->
          <filters>
            <filter>
              <artifact>io.storewatch:storewatch-core</artifact>
              <excludes>
                <exclude>module-info.class</exclude>
              </excludes>
            </filter>
          </filters>
        </configuration>
        <executions>
          <execution>
            <id>kafka</id>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/storewatch-kafka-${project.version}.jar</outputFile>
              <artifactSet>
                <includes>
                  <include>io.storewatch:storewatch-core</include>
                  <include>io.storewatch:storewatch-kafka</include>
                </includes>
              </artifactSet>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>io.storewatch.command.Main</mainClass>
                  <manifestEntries>
                    <Automatic-Module-Name>io.storewatch.kafka</Automatic-Module-Name>
                    <Implementation-Title>storewatch-kafka</Implementation-Title>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
          <execution>
            <id>activemq</id>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/storewatch-activemq-${project.version}.jar</outputFile>
              <artifactSet>
                <includes>
                  <include>io.storewatch:storewatch-core</include>
                  <include>io.storewatch:storewatch-activemq</include>
                </includes>
              </artifactSet>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>io.storewatch.command.Main</mainClass>
                  <manifestEntries>
                    <Automatic-Module-Name>io.storewatch.activemq</Automatic-Module-Name>
                    <Implementation-Title>storewatch-activemq</Implementation-Title>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
          <execution>
            <id>artemis</id>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/storewatch-artemis-${project.version}.jar</outputFile>
              <artifactSet>
                <includes>
                  <include>io.storewatch:storewatch-core</include>
                  <include>io.storewatch:storewatch-artemis</include>
                </includes>
              </artifactSet>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>io.storewatch.command.Main</mainClass>
                  <manifestEntries>
                    <Automatic-Module-Name>io.storewatch.artemis</Automatic-Module-Name>
                    <Implementation-Title>storewatch-artemis</Implementation-Title>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
