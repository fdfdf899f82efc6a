package io.storewatch.command;

import java.io.PrintStream;
import java.util.List;
import java.util.Set;

/** The command {@code reload}, which Kafka's {@code kafka-run-class.sh} runs too. */
public final class ReloadCommand {
    private ReloadCommand() {}

    /** Returns the exit status. {@code invocation} is how the usage says that the command is started. */
    public static int run(String invocation, ReloadCall call, List<String> options, PrintStream out, PrintStream err)
            throws InterruptedException {
        if (options.contains("--help")) {
            out.println(usage(invocation));
            return Exit.SUCCEEDED;
        }
        Arguments arguments;
        Nodes nodes;
        try {
            arguments = new Arguments(options, Set.of("--force"), Set.of());
            nodes = arguments.nodes();
        } catch (IllegalArgumentException e) {
            return Exit.misused(e.getMessage(), usage(invocation), err);
        }
        List<StoreAnswer> answers = call.forced(arguments.has("--force")).askAll(nodes);
        answers.forEach(out::println);
        return answers.stream().allMatch(StoreAnswer::succeeded) ? Exit.SUCCEEDED : Exit.FAILED;
    }

    private static String usage(String invocation) {
        return String.join(
                "\n",
                "Has brokers reload their key stores and trust stores now.",
                "",
                "Usage: " + invocation + " --brokers LIST [OPTION]...",
                "",
                Arguments.COMMON_USAGE,
                "  --force                also past the rules that compare a store with the one in service",
                "",
                "Prints broker, store, path, error code and message for each store, with tabs between.",
                "Exits with 0 if every store on disk is in service, 1 if not, and 2 for bad usage.");
    }
}
