<management-context xmlns="http://activemq.apache.org/schema"/>
