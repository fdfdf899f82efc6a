package io.storewatch;

/** Sets a system property for a part of a test. */
final class SystemProperty {
    private SystemProperty() {}

    interface Body {
        void run() throws Exception;
    }

    static void with(String name, Object value, Body body) throws Exception {
        System.setProperty(name, value.toString());
        try {
            body.run();
        } finally {
            System.clearProperty(name);
        }
    }
}
