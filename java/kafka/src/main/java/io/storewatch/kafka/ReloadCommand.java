package io.storewatch.kafka;

import java.io.PrintStream;
import java.util.List;

/** {@link SecurityStores#reloadSecurityStores} as a command, for {@code kafka-run-class.sh}. */
public final class ReloadCommand {
    private ReloadCommand() {}

    /** Runs the command and exits. */
    public static void main(String[] arguments) throws InterruptedException {
        System.exit(run(List.of(arguments), System.out, System.err));
    }

    static int run(List<String> arguments, PrintStream out, PrintStream err) throws InterruptedException {
        return io.storewatch.command.ReloadCommand.run(
                "kafka-run-class.sh " + ReloadCommand.class.getName(), SecurityStores.CALL, arguments, out, err);
    }
}
