<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
                           http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">

  <!-- The server is put together and started as in ActiveMQ's own jetty.xml. -->
  <bean id="Server" class="org.eclipse.jetty.server.Server" destroy-method="stop"/>

  <!-- beans -->

  <bean id="invokeConnectors" class="org.springframework.beans.factory.config.MethodInvokingFactoryBean">
    <property name="targetObject" ref="Server"/>
    <property name="targetMethod" value="setConnectors"/>
    <property name="arguments">
      <list>
        <bean class="org.eclipse.jetty.server.ServerConnector">
          <constructor-arg ref="Server"/>
          <!-- TLS -->
          <property name="host" value="127.0.0.1"/>
          <property name="port" value="${console.port}"/>
        </bean>
      </list>
    </property>
  </bean>

  <bean id="invokeStart" class="org.springframework.beans.factory.config.MethodInvokingFactoryBean"
        depends-on="invokeConnectors">
    <property name="targetObject" ref="Server"/>
    <property name="targetMethod" value="start"/>
  </bean>
</beans>
