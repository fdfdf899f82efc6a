<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
                           http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">

  <bean class="org.springframework.beans.factory.config.PropertyPlaceholderConfigurer">
    <property name="locations">
      <value>file:${activemq.conf}/credentials.properties</value>
    </property>
  </bean>

  <import resource="users.xml"/>

  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="${name}" dataDirectory="${activemq.data}"
          start="false" advisorySupport="false">

    <destinationPolicy>
      <policyMap>
        <policyEntries>
          <policyEntry queue="orders" memoryLimit="10 mb"/>
        </policyEntries>
      </policyMap>
    </destinationPolicy>

    <managementContext>
      <managementContext createConnector="false"/>
    </managementContext>

    <persistenceAdapter>@store@</persistenceAdapter>

    <plugins>
      <runtimeConfigurationPlugin checkPeriod="@checkPeriod@"/>
      <!-- storewatch -->
      <bean xmlns="http://www.springframework.org/schema/beans" class="io.storewatch.activemq.StorewatchPlugin">
        <property name="reloadConfiguration" value="true"/>
        <!-- options -->
      </bean>
      <!-- end -->
      <simpleAuthenticationPlugin><users><authenticationUser username="alice" password="${user.password}" groups="users"/></users></simpleAuthenticationPlugin>
    </plugins>

    <sslContext>
      <bean xmlns="http://www.springframework.org/schema/beans" class="io.storewatch.activemq.ReloadingSslContext">
        <property name="keyStore" value="${activemq.conf}/broker.p12"/>
        <property name="keyStorePassword" value="${store.password}"/>
        <property name="trustStore" value="file:${activemq.conf}/clients.jks"/>
      </bean>
    </sslContext>

    <transportConnectors>
      <transportConnector name="plain" uri="stomp://127.0.0.1:${plain.port}"/>
      <transportConnector name="ssl" uri="stomp+ssl://127.0.0.1:${ssl.port}?needClientAuth=true"/>
    </transportConnectors>

    <shutdownHooks>
      <bean xmlns="http://www.springframework.org/schema/beans" class="org.apache.activemq.hooks.SpringContextHook"/>
    </shutdownHooks>
  </broker>

  <import resource="jetty.xml"/>
</beans>
