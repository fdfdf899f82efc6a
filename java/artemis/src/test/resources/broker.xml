<configuration xmlns="urn:activemq">
  <core xmlns="urn:activemq:core">
    <name>@name@</name>
    <security-enabled>false</security-enabled>
    <jmx-management-enabled>false</jmx-management-enabled>
    <max-disk-usage>-1</max-disk-usage>

    <journal-type>NIO</journal-type>
    <journal-file-size>1M</journal-file-size>
    <journal-directory>@data@/journal</journal-directory>
    <bindings-directory>@data@/bindings</bindings-directory>
    <paging-directory>@data@/paging</paging-directory>
    <large-messages-directory>@data@/large-messages</large-messages-directory>

    <acceptors>
      @acceptors@
    </acceptors>

    @more@
  </core>
</configuration>
