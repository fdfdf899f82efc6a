package io.storewatch.command;

import java.io.PrintStream;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The command {@code status}. */
final class StatusCommand {
    private static final String USAGE = String.join(
            "\n",
            "Shows what brokers serve and trust, where they differ, and who is connected.",
            "",
            "Usage: java -jar JAR status --brokers LIST [OPTION]...",
            "",
            Arguments.COMMON_USAGE,
            "  --listener NAME        only this listener, acceptor or connector",
            "  --all-trust FILE       require that every trust store has the authority in this file",
            "  --none-uses FILE       require that no node serves a certificate of this authority, and that",
            "                         no peer with one is connected or was seen in the last day",
            "  --json                 print JSON in place of the table",
            "",
            "Exits with 0 if every node answered and what is required holds, 1 if not, and 2 for bad usage.");

    private final Map<Condition, List<X509Certificate>> required = new EnumMap<>(Condition.class);
    private final Nodes nodes;
    private final StatusCall call;
    private final boolean json;

    private StatusCommand(List<String> options) {
        Arguments arguments = new Arguments(
                options,
                Set.of("--json"),
                Set.of("--listener", Condition.ALL_TRUST.option(), Condition.NONE_USES.option()));
        if (arguments.all("--listener").size() > 1) {
            throw new IllegalArgumentException("--listener is given twice. Run the command once for each.");
        }
        nodes = arguments.nodes();
        json = arguments.has("--json");
        for (Condition condition : Condition.values()) {
            for (String file : arguments.all(condition.option())) {
                required.computeIfAbsent(condition, absent -> new ArrayList<>())
                        .addAll(AuthorityFile.read(Path.of(file), condition));
            }
        }
        call = new StatusCall(
                arguments.last("--listener").orElse(null), json || required.containsKey(Condition.NONE_USES));
    }

    static int run(List<String> options, PrintStream out, PrintStream err) throws InterruptedException {
        if (options.contains("--help")) {
            out.println(USAGE);
            return Exit.SUCCEEDED;
        }
        StatusCommand command;
        try {
            command = new StatusCommand(options);
        } catch (IllegalArgumentException e) {
            return Exit.misused(e.getMessage(), USAGE, err);
        }
        return command.report(out) ? Exit.SUCCEEDED : Exit.FAILED;
    }

    private boolean report(PrintStream out) throws InterruptedException {
        Survey survey = new Survey(nodes.ask(call), call::listenersOf);
        List<Verdict> verdicts = new ArrayList<>();
        required.forEach((condition, authorities) ->
                authorities.forEach(authority -> verdicts.add(Judge.decide(condition, authority, survey))));
        boolean holds = survey.isComplete() && verdicts.stream().allMatch(Verdict::holds);
        out.println(json ? StatusJson.write(survey, verdicts, holds) : StatusText.write(survey, verdicts));
        return holds;
    }
}
