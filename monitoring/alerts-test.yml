# For `promtool test rules`. Broker "well" must raise nothing, and broker "ill" each alert.
rule_files:
  - alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: kafka_server_brokermetrics_numsecuritystorereloadfailure_total{instance="well",store_type="key_store"}
        values: 3+0x30
      - series: kafka_server_brokermetrics_numsecuritystorereloadfailure_total{instance="ill",store_type="key_store"}
        values: 0+0x14 1+0x15
      # Out of sync for a moment, as during a rotation.
      - series: storewatch_bundle_in_sync{instance="well",bundle="key.p12"}
        values: 1+0x28 0 0
      - series: storewatch_bundle_in_sync{instance="ill",bundle="key.p12"}
        values: 1+0x14 0+0x15
      - series: storewatch_bundle_expiry_seconds{instance="well",bundle="key.p12"}
        values: 700000-60x30
      - series: storewatch_bundle_expiry_seconds{instance="ill",bundle="key.p12"}
        values: 600000-60x30
    alert_rule_test:
      - alertname: StoreReloadFailed
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, store_type: key_store}
            exp_annotations:
              summary: ill refused a new key_store
              description: The previous store is still in effect. The log has the cause and the remedy.
      - alertname: StoreOutOfSync
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: ill, bundle: key.p12}
            exp_annotations:
              summary: ill is not serving what is on disk in key.p12
              description: A restart would load the refused file. Repair it first.
      - alertname: CertificateExpiresSoon
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, bundle: key.p12}
            exp_annotations:
              summary: ill serves a certificate with less than a week left from key.p12
              description: Replace the key store with a renewed one.

  - interval: 1m
    input_series:
      - series: storewatch_bundle_followed{instance="well",bundle="key.p12"}
        values: 1+0x30
      - series: storewatch_bundle_followed{instance="ill",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_file_in_sync{instance="well",file="activemq.xml"}
        values: 1+0x28 0 0
      - series: storewatch_file_in_sync{instance="ill",file="activemq.xml"}
        values: 1+0x14 0+0x15
    alert_rule_test:
      - alertname: StoreNotFollowed
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: info, instance: ill, bundle: key.p12}
            exp_annotations:
              summary: ill would not notice a change to a store of key.p12
              description: NotFollowedReason and the log say why. Until that is mended, restart after each renewal.
      - alertname: WatchedFileOutOfSync
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: ill, file: activemq.xml}
            exp_annotations:
              summary: ill is not using what is on disk in activemq.xml
              description: The last good content is still in force. LastError and the log have the cause.

  - interval: 1m
    input_series:
      # Not ready for a moment, while a store and its password arrive.
      - series: storewatch_broker_primary{instance="well",broker="b"}
        values: 0+0x30
      - series: storewatch_broker_ready_to_promote{instance="well",broker="b"}
        values: 1+0x29 0
      - series: storewatch_broker_restart_needed{instance="well",broker="b"}
        values: 0+0x28 1 1
      # Its reason changes just before the rules are evaluated.
      - series: storewatch_broker_primary{instance="ill",broker="b"}
        values: 0+0x30
      - series: storewatch_broker_ready_to_promote{instance="ill",broker="b"}
        values: 1+0x14 0+0x15
      - series: storewatch_broker_not_ready_reason{instance="ill",broker="b",reason="The XML is broken."}
        values: _x15 1+0x14 stale
      - series: storewatch_broker_not_ready_reason{instance="ill",broker="b",reason="The key store is missing."}
        values: _x30 1
      - series: storewatch_broker_primary{instance="ill-primary",broker="b"}
        values: 1+0x30
      - series: storewatch_broker_ready_to_promote{instance="ill-primary",broker="b"}
        values: 0+0x30
      - series: storewatch_broker_not_ready_reason{instance="ill-primary",broker="b",reason="The password is wrong."}
        values: 1+0x30
      - series: storewatch_broker_restart_needed{instance="ill-primary",broker="b"}
        values: 1+0x30
      - series: storewatch_broker_restart_reason{instance="ill-primary",broker="b",reason="A port was removed."}
        values: 1+0x30
    alert_rule_test:
      - alertname: StandbyNotReady
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: ill, broker: b}
            exp_annotations:
              summary: The standby b on ill would not come up on what is on disk
              description: The key store is missing.
      - alertname: BrokerRestartNeeded
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill-primary, broker: b}
            exp_annotations:
              summary: An edit to b on ill-primary is not in force until it restarts
              description: A port was removed.
      - alertname: PrimaryWouldNotRestart
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill-primary, broker: b}
            exp_annotations:
              summary: The primary b on ill-primary would not come up again on what is on disk
              description: The password is wrong.

  - interval: 1m
    input_series:
      - series: storewatch_bundle_expiry_seconds{instance="well",bundle="key.p12"}
        values: 7000000-60x30
      - series: storewatch_bundle_expiry_seconds{instance="ill",bundle="key.p12"}
        values: 7000000-60x30
      - series: storewatch_bundle_chain_expiry_seconds{instance="well",bundle="key.p12"}
        values: 700000-60x30
      - series: storewatch_bundle_chain_expiry_seconds{instance="ill",bundle="key.p12"}
        values: 600000-60x30
      - series: storewatch_bundle_authority_expiry_seconds{instance="well",bundle="key.p12"}
        values: 2600000-60x30
      - series: storewatch_bundle_authority_expiry_seconds{instance="ill",bundle="key.p12"}
        values: 2500000-60x30
      - series: storewatch_bundle_list_next_update_seconds{instance="well",bundle="key.p12"}
        values: 7200-60x30
      - series: storewatch_bundle_list_next_update_seconds{instance="ill",bundle="key.p12"}
        values: 3600-60x30
      - series: storewatch_bundle_last_good_working{instance="well",bundle="key.p12"}
        values: 1+0x29 0
      - series: storewatch_bundle_last_good_working{instance="ill",bundle="key.p12"}
        values: 0+0x30
      # An expiring leaf has its own alert.
      - series: storewatch_bundle_expiry_seconds{instance="leaf",bundle="key.p12"}
        values: 600000-60x30
      - series: storewatch_bundle_chain_expiry_seconds{instance="leaf",bundle="key.p12"}
        values: 600000-60x30
    alert_rule_test:
      - alertname: ChainExpiresSoon
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, bundle: key.p12}
            exp_annotations:
              summary: ill serves an issuer with less than a week left from key.p12
              description: Replace the key store with one that has a renewed chain.
      - alertname: AuthorityExpiresSoon
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, bundle: key.p12}
            exp_annotations:
              summary: ill relies on an authority with less than 30 days left in key.p12
              description: Add its successor to the trust store, and renew the certificates that it issued.
      - alertname: RevocationListLapsesSoon
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, bundle: key.p12}
            exp_annotations:
              summary: ill has a revocation list with less than an hour left in key.p12
              description: Fetch the newest list. Strict revocation turns away the peers of an issuer whose list has lapsed.
      - alertname: LastGoodCopyFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ill, bundle: key.p12}
            exp_annotations:
              summary: ill cannot keep a last good copy of key.p12
              description: LastGoodError and the log have the cause. A restart on a bad file would fail, or serve an older copy.

  - interval: 1m
    input_series:
      - series: storewatch_bundle_in_sync{instance="handing-over",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_bundle_handover{instance="handing-over",bundle="key.p12"}
        values: 1+0x30
      - series: storewatch_bundle_held{instance="handing-over",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_bundle_unadmitted_connections{instance="handing-over",bundle="key.p12"}
        values: 0+0x25 4+0x4
      - series: storewatch_bundle_in_sync{instance="held-briefly",bundle="key.p12"}
        values: 1+0x17 0+0x12
      - series: storewatch_bundle_handover{instance="held-briefly",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_bundle_held{instance="held-briefly",bundle="key.p12"}
        values: 0+0x17 1+0x12
      - series: storewatch_bundle_in_sync{instance="held",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_bundle_handover{instance="held",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_bundle_held{instance="held",bundle="key.p12"}
        values: 1+0x30
      - series: storewatch_bundle_in_sync{instance="refused",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_bundle_handover{instance="refused",bundle="key.p12"}
        values: 1+0x14 0+0x15
      - series: storewatch_bundle_held{instance="refused",bundle="key.p12"}
        values: 0+0x30
      - series: storewatch_bundle_unadmitted_connections{instance="refused",bundle="key.p12"}
        values: 2+0x30
    alert_rule_test:
      - alertname: StoreOutOfSync
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: refused, bundle: key.p12}
            exp_annotations:
              summary: refused is not serving what is on disk in key.p12
              description: A restart would load the refused file. Repair it first.
      - alertname: ChangeHeldTooLong
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: held, bundle: key.p12}
            exp_annotations:
              summary: held is holding back a change to key.p12
              description: LastError names the node that is behind. Bring it up to date before this one restarts.
      - alertname: UnadmittedPeersConnected
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: refused, bundle: key.p12}
            exp_annotations:
              summary: refused has connections whose peers key.p12 would no longer admit
              description: They work until they reconnect. Give those peers new certificates, or have them cut off.

  - interval: 1m
    input_series:
      # The nodes agree, though their listeners differ from each other.
      - series: storewatch_bundle_listeners{job="well",instance="a",bundle="a.p12",listeners="INTERNAL"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="well",instance="a",bundle="a.p12",authority="01"}
        values: 1+0x30
      - series: storewatch_bundle_listeners{job="well",instance="a",bundle="public.p12",listeners="EXTERNAL"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="well",instance="a",bundle="public.p12",authority="02"}
        values: 1+0x30
      - series: storewatch_bundle_listeners{job="well",instance="b",bundle="b.p12",listeners="INTERNAL"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="well",instance="b",bundle="b.p12",authority="01"}
        values: 1+0x30
      # The new authority has reached the broker, and not the dedicated controller.
      - series: storewatch_bundle_listeners{job="ill",instance="a",bundle="a.p12",listeners="BROKER,CONTROLLER"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="ill",instance="a",bundle="a.p12",authority="01"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="ill",instance="a",bundle="a.p12",authority="02"}
        values: 1+0x30
      - series: storewatch_bundle_listeners{job="ill",instance="c",bundle="c.p12",listeners="CONTROLLER"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="ill",instance="c",bundle="c.p12",authority="01"}
        values: 1+0x30
      # A handover excuses its own listener alone.
      - series: storewatch_bundle_listeners{job="ill",instance="a",bundle="public.p12",listeners="EXTERNAL"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="ill",instance="a",bundle="public.p12",authority="03"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="ill",instance="a",bundle="public.p12",authority="04"}
        values: 1+0x30
      - series: storewatch_bundle_handover{job="ill",instance="a",bundle="public.p12"}
        values: 1+0x30
      - series: storewatch_bundle_listeners{job="ill",instance="b",bundle="public.p12",listeners="EXTERNAL"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="ill",instance="b",bundle="public.p12",authority="03"}
        values: 1+0x30
      # Hosts without a JVM name no listeners.
      - series: storewatch_bundle_trusted_authority{job="native",instance="a",bundle="server",authority="01"}
        values: 1+0x30
      - series: storewatch_bundle_trusted_authority{job="native",instance="b",bundle="server",authority="02"}
        values: 1+0x30
    alert_rule_test:
      - alertname: NodesDisagreeOnTrust
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: ill, listener: CONTROLLER}
            exp_annotations:
              summary: The nodes of ill trust different authorities on CONTROLLER
              description: The status command shows which node lacks which. Mend that before you replace a key store.
          - exp_labels: {severity: warning, job: native, listener: server}
            exp_annotations:
              summary: The nodes of native trust different authorities on server
              description: The status command shows which node lacks which. Mend that before you replace a key store.

  - name: a watch whose metrics file has gone stale
    interval: 1m
    input_series:
      - series: 'storewatch_watch_timestamp_seconds{instance="a"}'
        values: '0+60x5 300+0x10'
    alert_rule_test:
      - {eval_time: 9m, alertname: WatchNotRunning}
      - eval_time: 11m
        alertname: WatchNotRunning
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: storewatch watch on a has stopped writing its metrics
              description: Start it again. Until then no renewal reaches its server.

  - name: a program that came back without storewatch
    interval: 1m
    input_series:
      - {series: 'up{job="app",instance="lost"}', values: 1+0x30}
      - {series: 'storewatch_bundle_in_sync{job="app",instance="lost",bundle="key.p12"}', values: 1+0x5 stale}
      - {series: 'up{job="app",instance="down"}', values: 1+0x5 0+0x24}
      - {series: 'storewatch_bundle_in_sync{job="app",instance="down",bundle="key.p12"}', values: 1+0x5 stale}
      - {series: 'up{job="app",instance="renamed"}', values: 1+0x30}
      - {series: 'storewatch_bundle_in_sync{job="app",instance="renamed",bundle="old.p12"}', values: 1+0x5 stale}
      - {series: 'storewatch_bundle_in_sync{job="app",instance="renamed",bundle="new.p12"}', values: _x6 1+0x24}
      - {series: 'up{job="app",instance="never"}', values: 1+0x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: StorewatchGone}
      - eval_time: 30m
        alertname: StorewatchGone
        exp_alerts:
          - exp_labels: {job: app, instance: lost, severity: warning}
            exp_annotations:
              summary: lost is running, but no longer follows any store
              description: Look for an ERROR of storewatch at its last start. Until that is mended, a renewal needs a restart.
