package io.storewatch.kafka;

import static io.storewatch.fixtures.kafka.Broker.INTERNAL;
import static io.storewatch.kafka.SharedBroker.ANY_NAMES;
import static io.storewatch.kafka.SharedBroker.ANY_SUBJECT;
import static io.storewatch.kafka.SharedBroker.EXTERNAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.storewatch.fixtures.Authority;
import io.storewatch.fixtures.Identity;
import io.storewatch.fixtures.Tls;
import io.storewatch.fixtures.kafka.StoreFiles;
import java.math.BigInteger;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A reload is held to the rules that Kafka has for a config change. */
@ExtendWith(SharedBroker.Resolver.class)
class SafetyTest {
    private static final String SWITCH = "security.store.handshake.check.enable";

    private final SharedBroker shared;
    private final Authority usual;
    private final Authority next = Authority.create("Next authority");

    SafetyTest(SharedBroker shared) {
        this.shared = shared;
        this.usual = shared.authority;
    }

    @Test
    void anotherSubjectIsServedOnlyWhereItIsAllowed() throws Exception {
        Identity renamed = usual.leaf().subject("CN=other").issue();

        requireRefused(ANY_NAMES, renamed, "CN=localhost to CN=other", "ssl.allow.dn.changes");
        shared.stores(ANY_SUBJECT).present(renamed);
        shared.awaitServed(ANY_SUBJECT, renamed);
        shared.renew(ANY_SUBJECT);
    }

    @Test
    void fewerNamesAreServedOnlyWhereThatIsAllowed() throws Exception {
        Identity narrowed = usual.leaf().names("localhost").issue();

        requireRefused(ANY_SUBJECT, narrowed, "IP:127.0.0.1", "ssl.allow.san.changes");
        shared.stores(ANY_NAMES).present(narrowed);
        shared.awaitServed(ANY_NAMES, narrowed);
        shared.renew(ANY_NAMES);
    }

    @Test
    void aKeyThatIsAheadOfItsAuthorityGoesInWhenTheTrustStoreArrives() throws Exception {
        StoreFiles stores = shared.stores(INTERNAL);
        BigInteger before = shared.served(INTERNAL);
        Identity early = next.issue();

        stores.present(early);
        shared.awaitRefusal(INTERNAL, "inter-broker handshake", SWITCH);
        assertThat(shared.served(INTERNAL)).isEqualTo(before);

        stores.trust(usual, next);
        Wait.until(() -> assertThat(shared.served(INTERNAL, next)).isEqualTo(early.serial()));
        restoreInternal();
    }

    @Test
    void theAuthorityOfTheKeyInServiceCannotBeRemoved() throws Exception {
        BigInteger before = shared.served(INTERNAL);

        shared.stores(INTERNAL).trust(next);

        shared.awaitRefusal(INTERNAL, "trust store", "inter-broker handshake");
        assertThat(shared.served(INTERNAL)).isEqualTo(before);
        restoreInternal();
    }

    @Test
    void anotherListenerMayServeAKeyThatItDoesNotTrust() {
        Identity foreign = next.issue();

        shared.stores(EXTERNAL).present(foreign);

        Wait.until(() -> assertThat(Tls.servedSerial(shared.broker.port(EXTERNAL), usual.issue(), next))
                .isEqualTo(foreign.serial()));
        shared.renew(EXTERNAL);
    }

    @Test
    void theEmergencySwitchLetsAnAuthorityBeReplacedInOneStep() throws Exception {
        Operator operator = shared.operator;
        Identity replacement = next.issue();
        shared.stores(INTERNAL).present(replacement);
        shared.awaitRefusal(INTERNAL, SWITCH + "=false");

        operator.set(operator.node(), SWITCH, "false");
        Wait.until(() -> assertThat(Tls.servedSerial(shared.broker.port(INTERNAL), usual.issue(), next))
                .isEqualTo(replacement.serial()));
        shared.stores(INTERNAL).trust(next);

        Wait.until(() -> assertThat(shared.served(INTERNAL, next)).isEqualTo(replacement.serial()));
        assertThatIOException()
                .isThrownBy(() -> Probe.connect(Tls.context(usual.issue(), next), shared.broker.port(INTERNAL)));
        assertThat(shared.broker.log())
                .containsPattern("WARN .*" + SWITCH + " is now false")
                .containsPattern("WARN .*went into service without the inter-broker handshake check");

        int logged = shared.broker.log().length();
        operator.delete(operator.node(), SWITCH);
        Wait.until(() -> assertThat(shared.broker.log().substring(logged)).contains(SWITCH + " is true again"));
        shared.stores(INTERNAL).present(usual.issue());
        shared.awaitRefusal(INTERNAL, SWITCH);
        shared.stores(INTERNAL).trust(usual, next);
        restoreInternal();
    }

    @Test
    void aForcedReloadPassesTheRulesThatOnlyCompareWithTheOld() throws Exception {
        ReloadOptions forced = new ReloadOptions(List.of(shared.broker.jmxAddress())).force(true);
        Identity renamed = usual.leaf().subject("CN=other").names("localhost").issue();
        shared.stores(EXTERNAL).present(renamed);
        shared.awaitRefusal(EXTERNAL, "force a reload");
        // The broker could not start on this one, so force does not help it.
        shared.stores(INTERNAL).present(next.issue());

        List<ReloadAnswer> answers = SecurityStores.reloadSecurityStores(forced);

        assertThat(shared.served(EXTERNAL)).isEqualTo(renamed.serial());
        assertThat(answers)
                .filteredOn(answer -> !answer.succeeded())
                .singleElement()
                .satisfies(answer -> assertThat(answer.errorMessage()).contains("inter-broker handshake"));
        assertThat(shared.broker.log()).containsPattern("WARN .*forced");

        shared.renew(INTERNAL);
        shared.stores(EXTERNAL).present(usual.issue());
        List<String> command = List.of("--brokers", shared.broker.jmxAddress(), "--force");
        assertThat(ReloadCommand.run(command, System.out, System.err)).isZero();
        shared.renew(EXTERNAL);
    }

    private void requireRefused(String listener, Identity identity, String... words) throws Exception {
        BigInteger before = shared.served(listener);
        shared.stores(listener).present(identity);
        shared.awaitRefusal(listener, words);
        assertThat(shared.served(listener)).isEqualTo(before);
        shared.renew(listener);
    }

    private void restoreInternal() {
        shared.stores(INTERNAL).trust(usual, next);
        shared.renew(INTERNAL);
        shared.stores(INTERNAL).trust(usual);
        Wait.until(() -> assertThatIOException().isThrownBy(() -> shared.served(INTERNAL, next)));
    }
}
