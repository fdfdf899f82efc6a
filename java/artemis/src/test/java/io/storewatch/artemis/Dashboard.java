package io.storewatch.artemis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.json.JsonArray;
import org.apache.activemq.artemis.json.JsonObject;
import org.apache.activemq.artemis.utils.JsonLoader;

/** Has promtool evaluate the queries of the shipped dashboard on real scrapes. */
final class Dashboard {
    private Dashboard() {}

    /**
     * Holds the first scrape for ten minutes and the second for ten more. Every query must then have a result, and each
     * panel has a condition, with {@code %s} for its first query, that some sample must meet.
     */
    static void assertPanels(List<String> before, List<String> after, Map<String, String> conditions, Path folder)
            throws IOException, InterruptedException {
        StringBuilder test = new StringBuilder("tests:\n- interval: 1m\n  input_series:\n");
        Map<String, String> earlier = samples(before);
        samples(after).forEach((series, value) -> {
            String start = earlier.containsKey(series) ? earlier.get(series) + "+0x9" : "_x10";
            String scraped = series.replaceFirst("\\{", "{job=\"brokers\",instance=\"a:9404\",");
            test.append("  - {series: " + quote(scraped) + ", values: '" + start + " " + value + "+0x10'}\n");
        });
        test.append("  promql_expr_test:\n");
        JsonArray panels = JsonLoader.readObject(
                        new StringReader(Files.readString(Exporter.MONITORING.resolve("dashboard.json"))))
                .getJsonArray("panels");
        assertThat(conditions).hasSize(panels.size());
        for (JsonObject panel : objects(panels)) {
            List<String> queries = objects(panel.getJsonArray("targets")).stream()
                    .map(target -> "(" + filledIn(target.getString("expr")) + ")")
                    .toList();
            queries.forEach(query -> test.append(hasResult(query)));
            assertThat(conditions).containsKey(panel.getString("title"));
            test.append(hasResult(conditions.get(panel.getString("title")).formatted(queries.get(0))));
        }
        promtool(Files.writeString(folder.resolve("dashboard-test.yml"), test));
    }

    private static List<JsonObject> objects(JsonArray array) {
        return IntStream.range(0, array.size()).mapToObj(array::getJsonObject).toList();
    }

    private static Map<String, String> samples(List<String> scrape) {
        Map<String, String> samples = new LinkedHashMap<>();
        for (String line : scrape) {
            if (line.startsWith("storewatch_") || line.startsWith("kafka_server_")) {
                int end = line.lastIndexOf(' ');
                samples.put(line.substring(0, end), line.substring(end + 1));
            }
        }
        return samples;
    }

    private static String filledIn(String query) {
        return query.replace("$job", "brokers").replace("$instance", "a:9404").replace("$__rate_interval", "15m");
    }

    private static String hasResult(String query) {
        return "  - {expr: " + quote("group(" + query + ")")
                + ", eval_time: 20m, exp_samples: [{labels: '{}', value: 1}]}\n";
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    private static void promtool(Path test) throws IOException, InterruptedException {
        Process promtool;
        try {
            promtool = new ProcessBuilder("promtool", "test", "rules", test.toString())
                    .redirectErrorStream(true)
                    .start();
        } catch (IOException e) {
            if (System.getenv().getOrDefault("REQUIRE_TOOLS", "").isEmpty()) {
                abort("NOT CHECKED: install promtool");
            }
            throw e;
        }
        String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
        assertThat(promtool.waitFor()).as(output).isZero();
    }
}
