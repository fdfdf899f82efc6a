package io.storewatch.recipes;

import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.servlets.DefaultServlet;
import org.apache.catalina.startup.Tomcat;

class TomcatTest extends ServerContract {
    @Override
    int start() throws LifecycleException {
        Connector connector = new Connector();
        connector.setPort(0);
        connector.setProperty("address", "127.0.0.1");
        TomcatRecipe.secure(connector, register());

        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(folder.resolve("tomcat").toString());
        tomcat.setConnector(connector);
        // Without an application, Tomcat hangs up after each answer.
        Tomcat.addServlet(tomcat.addContext("", null), "files", new DefaultServlet())
                .addMapping("/");
        tomcat.start();
        closeLater(tomcat::destroy);
        closeLater(tomcat::stop);
        return connector.getLocalPort();
    }
}
