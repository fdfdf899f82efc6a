package io.storewatch.agent;

import io.storewatch.internal.Agent;
import java.io.IOException;
import java.io.InputStream;
import java.security.NoSuchAlgorithmException;
import java.security.Provider;
import java.util.List;

/**
 * Claims the named files for {@code KeyStore.getInstance(File, …)}. That method shows the file to every provider and
 * takes the last one that knows its format, so this one stands behind the JDK's.
 */
final class ProbeProvider extends Provider {
    private static final long serialVersionUID = 1L;

    ProbeProvider(NamedFiles files) {
        super(Agent.PROVIDER + "Probe", "1", "Recognizes the files that the storewatch agent was given");
        for (String type : List.of("PKCS12", "JCEKS")) {
            putService(new Service(this, "KeyStore", type, ProbeProvider.class.getName(), null, null) {
                @Override
                public Object newInstance(Object unused) throws NoSuchAlgorithmException {
                    return new NamedStore(type, files);
                }
            });
        }
    }

    private static final class NamedStore extends ObservedStore {
        private final NamedFiles files;

        NamedStore(String type, NamedFiles files) throws NoSuchAlgorithmException {
            super(type, files);
            this.files = files;
        }

        /** The stream is marked at its start, and is not rewound after an earlier provider's match. */
        @Override
        public boolean engineProbe(InputStream in) throws IOException {
            in.reset();
            if (Jdk.hasSecurityManager() || !super.engineProbe(in)) {
                return false;
            }
            in.reset();
            return files.identify(in.readAllBytes()) != null;
        }
    }
}
