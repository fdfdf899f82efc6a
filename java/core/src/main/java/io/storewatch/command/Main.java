package io.storewatch.command;

import java.io.PrintStream;
import java.util.List;

/** Runs {@code status} or {@code reload}. */
public final class Main {
    private static final String USAGE = String.join(
            "\n",
            "Asks running brokers about their key stores and trust stores, over JMX.",
            "",
            "Usage: java -jar JAR COMMAND --brokers LIST [OPTION]...",
            "",
            "  status  shows what each node serves and trusts, and who is connected",
            "  reload  has each node read its stores now",
            "",
            "COMMAND --help lists the options.");

    private Main() {}

    /** Runs the command and exits, which also ends the calls to nodes that hang. */
    public static void main(String[] arguments) throws InterruptedException {
        System.exit(run(List.of(arguments), System.out, System.err));
    }

    /** Returns the exit status. */
    public static int run(List<String> arguments, PrintStream out, PrintStream err) throws InterruptedException {
        List<String> options = arguments.subList(Math.min(1, arguments.size()), arguments.size());
        switch (arguments.isEmpty() ? "" : arguments.get(0)) {
            case "status":
                return StatusCommand.run(options, out, err);
            case "reload":
                return ReloadCommand.run("java -jar JAR reload", ReloadCall.OF_ANY_HOST, options, out, err);
            case "--help":
                out.println(USAGE);
                return Exit.SUCCEEDED;
            default:
                return Exit.misused("The first argument must be status or reload.", USAGE, err);
        }
    }
}
