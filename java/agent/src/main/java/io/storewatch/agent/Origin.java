package io.storewatch.agent;

/** The named file that a key store of the program was loaded from, or that its one key was copied from. */
final class Origin {
    final NamedFile file;
    final String type;
    final char[] password;
    /** Null if the store is the file itself. */
    final CopiedKey copy;
    /** The program has added or removed entries, which the next version of the file would lack. */
    final boolean isChanged;

    Origin(NamedFile file, String type, char[] password) {
        this(file, type, Opening.copy(password), null, false);
    }

    private Origin(NamedFile file, String type, char[] password, CopiedKey copy, boolean isChanged) {
        this.file = file;
        this.type = type;
        this.password = password;
        this.copy = copy;
        this.isChanged = isChanged;
    }

    Origin copying(CopiedKey key) {
        return new Origin(file, type, password, key, isChanged);
    }

    Origin changed() {
        return new Origin(file, type, password, copy, true);
    }

    /** A key that the program took out of the file, as Tomcat does. */
    static final class CopiedKey {
        /** Its alias and its password in the file. */
        final String alias;

        final char[] password;

        CopiedKey(String alias, char[] password) {
            this.alias = alias;
            this.password = Opening.copy(password);
        }
    }
}
