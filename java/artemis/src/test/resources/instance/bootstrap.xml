<broker xmlns="http://activemq.apache.org/schema">
  <jaas-security domain="activemq"/>
  <server configuration="file:${artemis.instance}/etc/broker.xml"/>
</broker>
