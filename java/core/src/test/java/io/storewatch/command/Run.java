package io.storewatch.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.storewatch.fixtures.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.Stream;

/** One run of the command. */
record Run(int status, String out, String err) {
    static Run of(Object... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        List<String> words = Stream.of(arguments).map(Object::toString).toList();
        int status = Unchecked.get(
                () -> Main.run(words, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8)));
        return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** Returns what it printed. */
    String exitedWith(int expected) {
        assertThat(status).as("the exit status after:%n%s%s", out, err).isEqualTo(expected);
        return out;
    }

    JsonNode json(int expected) {
        return Unchecked.get(() -> new ObjectMapper().readTree(exitedWith(expected)));
    }

    /** The cells of the one row of the table that is about this listener and node. */
    List<String> row(String listener, Node node) {
        List<List<String>> rows = out.lines()
                .map(line -> List.of(line.split(" {2,}", 0)))
                .filter(cells -> cells.size() > 2 && cells.subList(0, 2).equals(List.of(listener, node.address)))
                .toList();
        assertThat(rows).as(out).hasSize(1);
        return rows.get(0);
    }
}
