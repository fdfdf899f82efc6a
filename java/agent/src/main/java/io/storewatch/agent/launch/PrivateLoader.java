package io.storewatch.agent.launch;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.security.AllPermission;
import java.security.Permissions;
import java.security.ProtectionDomain;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Loads the agent, the core and SLF4J from a folder of the jar, and sees nothing of the program.
 *
 * <p>Relocating the core would not do, because the native library finds its classes by name. The jar stays open, so it
 * may be replaced on disk while the program runs.
 */
final class PrivateLoader extends ClassLoader {
    private static final String FOLDER = "storewatch-agent/";

    static {
        registerAsParallelCapable();
    }

    private final ZipFile jar;
    private final ProtectionDomain domain;

    PrivateLoader(File jar) throws IOException {
        super(platformLoader());
        this.jar = new ZipFile(jar);
        // A security manager that the program installs later must not stop the agent's own threads.
        Permissions all = new Permissions();
        all.add(new AllPermission());
        this.domain =
                new ProtectionDomain(PrivateLoader.class.getProtectionDomain().getCodeSource(), all);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        ZipEntry entry = jar.getEntry(FOLDER + name.replace('.', '/') + ".class");
        if (entry == null) {
            throw new ClassNotFoundException(name);
        }
        byte[] code = new byte[(int) entry.getSize()];
        try (DataInputStream in = new DataInputStream(jar.getInputStream(entry))) {
            in.readFully(code);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
        return defineClass(name, code, 0, code.length, domain);
    }

    @Override
    public InputStream getResourceAsStream(String name) {
        ZipEntry entry = jar.getEntry(FOLDER + name);
        try {
            return entry == null ? null : jar.getInputStream(entry);
        } catch (IOException e) {
            return null;
        }
    }

    @Override
    protected URL findResource(String name) {
        try {
            return jar.getEntry(FOLDER + name) == null
                    ? null
                    : URI.create("jar:" + new File(jar.getName()).toURI() + "!/" + FOLDER + name)
                            .toURL();
        } catch (MalformedURLException e) {
            return null;
        }
    }

    private static ClassLoader platformLoader() {
        ClassLoader loader = getSystemClassLoader();
        while (loader.getParent() != null) {
            loader = loader.getParent();
        }
        return loader;
    }
}
