<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
                           http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">

  <simpleAuthenticationPlugin xmlns="http://activemq.apache.org/schema/core" id="importedUsers">
    <users>
      <authenticationUser username="alice" password="${user.password}" groups="users"/>
      <authenticationUser username="bob" password="${user.password}" groups="users"/>
    </users>
  </simpleAuthenticationPlugin>
</beans>
