package io.storewatch.activemq;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ActiveMqInternalsTest {
    @Test
    void aReportOfTheUpdaterThatIsNotKnownCountsAsAFailure() {
        assertThat(ActiveMqInternals.saysFailed("Could not apply the new users"))
                .isTrue();
        assertThat(ActiveMqInternals.saysFailed("Failed to add new networkConnector"))
                .isTrue();
        assertThat(ActiveMqInternals.saysFailed("added policy for: queue://orders"))
                .isFalse();
    }
}
