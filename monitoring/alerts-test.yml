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
