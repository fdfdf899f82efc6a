package io.storewatch.command;

import io.storewatch.internal.LogText;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A table of text. A row may have fewer cells than the heading. */
final class Columns {
    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;

    Columns(String... heading) {
        widths = new int[heading.length];
        add(heading);
    }

    void add(String... cells) {
        List<String> row = Stream.of(cells).map(LogText::escape).collect(Collectors.toList());
        for (int column = 0; column < row.size(); column++) {
            widths[column] = Math.max(widths[column], row.get(column).length());
        }
        rows.add(row);
    }

    List<String> lines() {
        return rows.stream().map(this::line).collect(Collectors.toList());
    }

    private String line(List<String> row) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < row.size(); column++) {
            line.append(row.get(column))
                    .append(" ".repeat(widths[column] - row.get(column).length() + 2));
        }
        return line.toString().stripTrailing();
    }
}
