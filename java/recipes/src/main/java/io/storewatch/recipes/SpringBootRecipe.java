package io.storewatch.recipes;

import io.storewatch.Bundle;
import io.storewatch.Reloader;
import java.nio.file.Path;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** A Spring Boot server on Tomcat. */
@Configuration(proxyBeanMethods = false)
class SpringBootRecipe {
    @Bean
    Reloader reloader() {
        return Reloader.builder().build();
    }

    @Bean
    Bundle bundle(Reloader reloader, @Value("${tls.folder}") String folder) {
        return Bundles.register(reloader, Path.of(folder));
    }

    @Bean
    TomcatConnectorCustomizer tls(Bundle bundle) {
        return connector -> TomcatRecipe.secure(connector, bundle);
    }
}
