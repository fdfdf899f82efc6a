package io.storewatch.activemq;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.xbean.spring.context.SpringApplicationContext;
import org.apache.xbean.spring.context.impl.XBeanHelper;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.xml.ResourceEntityResolver;
import org.springframework.beans.factory.xml.XmlBeanDefinitionReader;
import org.springframework.context.support.AbstractRefreshableApplicationContext;
import org.springframework.core.io.AbstractResource;
import org.springframework.core.io.Resource;

/**
 * An application context like the launcher's, with two differences. It reads its files through a snapshot, and {@link
 * #refresh()} only loads the definitions, so that the beans can be created in stages.
 */
final class SnapshotContext extends AbstractRefreshableApplicationContext implements SpringApplicationContext {
    private final Resource xml;
    private final boolean validating;
    private final FileSnapshot snapshot;
    private final StorePool stores;
    private final AtomicReference<State> state = new AtomicReference<>(State.STAGED);
    private volatile boolean readsSnapshot = true;
    private ReloaderOptions options = ReloaderOptions.UNSET;
    private boolean consoleOnStandby;

    private enum State {
        STAGED,
        COMPLETING,
        DONE
    }

    SnapshotContext(Resource xml, boolean validating, FileSnapshot snapshot, StorePool stores) {
        this.xml = xml;
        this.validating = validating;
        this.snapshot = snapshot;
        this.stores = stores;
    }

    StorePool stores() {
        return stores;
    }

    /** The plug-in leaves its properties here, for the supervisor. */
    void setPluginProperties(ReloaderOptions options, boolean consoleOnStandby) {
        this.options = options;
        this.consoleOnStandby = consoleOnStandby;
    }

    ReloaderOptions options() {
        return options;
    }

    boolean consoleOnStandby() {
        return consoleOnStandby;
    }

    /** From now on, a bean that reads a file gets what is on disk. */
    void leaveSnapshot() {
        readsSnapshot = false;
    }

    /** Creates the beans that are left, and ends the refresh. It does nothing a second time, or once closed. */
    void createRemainingBeans() {
        if (!state.compareAndSet(State.STAGED, State.COMPLETING)) {
            return;
        }
        try {
            getBeanFactory().preInstantiateSingletons();
            super.finishRefresh();
        } finally {
            state.set(State.DONE);
        }
    }

    /**
     * Does nothing while the remaining beans are created, as when the broker's shutdown hook calls it: a console that is
     * destroyed halfway would start all the same, and stay open. Their creator closes the context afterwards.
     */
    @Override
    public void close() {
        state.compareAndSet(State.STAGED, State.DONE);
        // Spring cannot close a context whose XML did not load.
        if (state.get() == State.DONE && hasBeanFactory()) {
            super.close();
        }
    }

    @Override
    public void destroy() {
        close();
    }

    @Override
    public Resource getResource(String location) {
        return new SnapshotResource(super.getResource(location)).ifFile();
    }

    @Override
    public Resource[] getResources(String pattern) throws IOException {
        if (!readsSnapshot || !pattern.contains("*") || pattern.startsWith(CLASSPATH_ALL_URL_PREFIX)) {
            return super.getResources(pattern);
        }
        return snapshot.matching(pattern).stream()
                .map(match -> new SnapshotResource(match).ifFile())
                .toArray(Resource[]::new);
    }

    @Override
    protected void loadBeanDefinitions(DefaultListableBeanFactory beans) {
        XmlBeanDefinitionReader reader = XBeanHelper.createBeanDefinitionReader(this, beans, List.of());
        reader.setResourceLoader(this);
        reader.setEntityResolver(new ResourceEntityResolver(this));
        reader.setValidating(validating);
        reader.loadBeanDefinitions(new SnapshotResource(xml).ifFile());
    }

    @Override
    protected void invokeBeanFactoryPostProcessors(ConfigurableListableBeanFactory beans) {
        try {
            super.invokeBeanFactoryPostProcessors(beans);
        } catch (BeansException e) {
            // Spring logs the message of this exception, and its own would quote a value that may be a password.
            throw new IllegalStateException("the bean definitions could not be completed", e);
        }
    }

    @Override
    protected DefaultListableBeanFactory createBeanFactory() {
        return new DefaultListableBeanFactory() {
            private static final long serialVersionUID = 1L;

            @Override
            public void preInstantiateSingletons() {
                if (state.get() == State.COMPLETING) {
                    super.preInstantiateSingletons();
                }
            }
        };
    }

    @Override
    protected void finishRefresh() {
        // Left to createRemainingBeans().
    }

    /** A file that is read through the snapshot. */
    private final class SnapshotResource extends AbstractResource {
        private final Resource original;
        private final Optional<Path> path;

        SnapshotResource(Resource original) {
            this.original = original;
            this.path = snapshot.pathOf(original);
        }

        Resource ifFile() {
            return readsSnapshot && path.isPresent() ? this : original;
        }

        @Override
        public InputStream getInputStream() throws IOException {
            return readsSnapshot
                    ? new ByteArrayInputStream(snapshot.read(path.orElseThrow()))
                    : original.getInputStream();
        }

        @Override
        public boolean exists() {
            return (readsSnapshot && snapshot.has(path.orElseThrow())) || original.exists();
        }

        @Override
        public Resource createRelative(String relativePath) throws IOException {
            return new SnapshotResource(original.createRelative(relativePath)).ifFile();
        }

        @Override
        public boolean isFile() {
            return true;
        }

        @Override
        public File getFile() {
            return path.orElseThrow().toFile();
        }

        @Override
        public URL getURL() throws IOException {
            return getFile().toURI().toURL();
        }

        @Override
        public String getFilename() {
            return original.getFilename();
        }

        @Override
        public String getDescription() {
            return original.getDescription();
        }
    }
}
