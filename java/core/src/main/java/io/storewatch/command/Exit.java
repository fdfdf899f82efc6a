package io.storewatch.command;

import io.storewatch.internal.LogText;
import java.io.PrintStream;

/** The exit statuses. */
final class Exit {
    static final int SUCCEEDED = 0;
    static final int FAILED = 1;
    static final int MISUSED = 2;

    private Exit() {}

    static int misused(String mistake, String usage, PrintStream err) {
        err.println(LogText.escape(mistake) + "\n\n" + usage);
        return MISUSED;
    }
}
