<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
                           http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">

  <bean class="org.springframework.beans.factory.config.PropertyPlaceholderConfigurer">
    <property name="locations">
      <value>file:@conf@/credentials.properties</value>
    </property>
  </bean>

  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="@name@" dataDirectory="@conf@" start="false"
          useShutdownHook="false" advisorySupport="false">

    <destinationPolicy>
      <policyMap>
        <policyEntries>
          <policyEntry queue="orders" maxPageSize="100"/>
        </policyEntries>
      </policyMap>
    </destinationPolicy>

    <networkConnectors>
      <!-- networkConnectors -->
    </networkConnectors>

    <persistenceAdapter>
      <kahaDB directory="@store@" lockKeepAlivePeriod="200" journalMaxFileLength="1mb">
        <locker>
          <shared-file-locker lockAcquireSleepInterval="100"/>
        </locker>
      </kahaDB>
    </persistenceAdapter>

    <plugins>
      <runtimeConfigurationPlugin/>
      <bean xmlns="http://www.springframework.org/schema/beans" class="io.storewatch.activemq.StorewatchPlugin">
        <property name="reloadConfiguration" value="true"/>
        <!-- options -->
      </bean>
      <simpleAuthenticationPlugin>
        <users>
          <authenticationUser username="alice" password="${user.password}" groups="users"/>
        </users>
      </simpleAuthenticationPlugin>
    </plugins>

    <sslContext>
      <bean xmlns="http://www.springframework.org/schema/beans" class="io.storewatch.activemq.ReloadingSslContext">
        <property name="keyStore" value="@conf@/broker.p12"/>
        <property name="keyStorePassword" value="${store.password}"/>
        <property name="trustStore" value="file:@conf@/clients.pem"/>
        <!-- options -->
      </bean>
    </sslContext>

    <transportConnectors>
      <transportConnector name="ssl" uri="ssl://127.0.0.1:@port@?needClientAuth=true"/>
      <!-- transportConnectors -->
    </transportConnectors>
  </broker>
</beans>
