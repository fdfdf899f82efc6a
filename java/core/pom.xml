<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.storewatch</groupId>
    <artifactId>storewatch-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>storewatch-core</artifactId>
  <description>The Java API of storewatch, with its native library</description>

  <properties>
    <native.arch>${os.arch}</native.arch>
    <native.libc>gnu</native.libc>
    <!-- With its defaults, Bouncy Castle's key derivations would take most of the tests' time. -->
    <test.jvm.options>-Dorg.bouncycastle.pkcs12.store_it_count=2048 -Dorg.bouncycastle.bcfks.store_it_count=2048</test.jvm.options>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.storewatch</groupId>
      <artifactId>storewatch-fixtures</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>io.storewatch</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- By default the jar holds the library that cargo built for this machine. -->
    <profile>
      <id>local-library</id>
      <activation>
        <property>
          <name>!native.libraries</name>
        </property>
      </activation>
      <build>
        <resources>
          <resource>
            <directory>../../target/release</directory>
            <targetPath>META-INF/native/storewatch/linux-${native.arch}-${native.libc}</targetPath>
            <includes>
              <include>libstorewatch.so</include>
            </includes>
          </resource>
        </resources>
      </build>
    </profile>
    <!-- -Dnative.libraries=/folder packs each /folder/linux-ARCH-LIBC/libstorewatch.so instead. -->
    <profile>
      <id>given-libraries</id>
      <activation>
        <property>
          <name>native.libraries</name>
        </property>
      </activation>
      <build>
        <resources>
          <resource>
            <directory>${native.libraries}</directory>
            <targetPath>META-INF/native/storewatch</targetPath>
            <includes>
              <include>*/libstorewatch.so</include>
            </includes>
          </resource>
        </resources>
      </build>
    </profile>
    <profile>
      <id>x86_64</id>
      <activation>
        <os>
          <arch>amd64</arch>
        </os>
      </activation>
      <properties>
        <native.arch>x86_64</native.arch>
      </properties>
    </profile>
    <profile>
      <id>musl</id>
      <activation>
        <file>
          <exists>/etc/alpine-release</exists>
        </file>
      </activation>
      <properties>
        <native.libc>musl</native.libc>
      </properties>
    </profile>
  </profiles>
</project>
