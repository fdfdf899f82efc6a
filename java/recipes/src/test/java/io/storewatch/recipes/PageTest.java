package io.storewatch.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds the code of the page, in every language, equal to the files that the tests compile. */
class PageTest {
    private static final Path PAGE = Path.of("../../docs/recipes.md");
    private static final Pattern BLOCK_AND_SOURCE =
            Pattern.compile("(?s)```\\w+\n(.*?)```\n\nSource: \\[[^]]+]\\(([^)]+)\\)");

    @Test
    void eachBlockOfCodeIsPartOfTheFileThatItLinks() throws IOException {
        String page = Files.readString(PAGE);
        List<MatchResult> blocks = BLOCK_AND_SOURCE.matcher(page).results().toList();

        assertThat(page.lines().filter(line -> line.strip().startsWith("```")))
                .as("the fences")
                .isNotEmpty()
                .hasSize(2 * blocks.size());
        for (MatchResult block : blocks) {
            String source = Files.readString(PAGE.resolveSibling(block.group(2)));
            assertThat(source.lines().map(String::strip))
                    .as(block.group(2))
                    .containsSequence(block.group(1).lines().map(String::strip).toList());
        }
    }
}
