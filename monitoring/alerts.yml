# Prometheus alerts on the metrics of jmx-exporter.yml.
groups:
  - name: storewatch
    rules:
      - alert: StoreReloadFailed
        expr: increase(kafka_server_brokermetrics_numsecuritystorereloadfailure_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} refused a new {{ $labels.store_type }}'
          description: The previous store is still in effect. The log has the cause and the remedy.

      - alert: StoreOutOfSync
        expr: storewatch_bundle_in_sync == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} is not serving what is on disk in {{ $labels.bundle }}'
          description: A restart would load the refused file. Repair it first.

      # Suits certificates that last a month or more. For shorter ones, lower it to below the time of renewal.
      - alert: CertificateExpiresSoon
        expr: storewatch_bundle_expiry_seconds < 7 * 24 * 3600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} serves a certificate with less than a week left from {{ $labels.bundle }}'
          description: Replace the key store with a renewed one.

      - alert: ChainExpiresSoon
        expr: storewatch_bundle_chain_expiry_seconds < 7 * 24 * 3600 unless storewatch_bundle_expiry_seconds < 7 * 24 * 3600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} serves an issuer with less than a week left from {{ $labels.bundle }}'
          description: Replace the key store with one that has a renewed chain.

      - alert: AuthorityExpiresSoon
        expr: storewatch_bundle_authority_expiry_seconds < 30 * 24 * 3600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} relies on an authority with less than 30 days left in {{ $labels.bundle }}'
          description: Add its successor to the trust store, and renew the certificates that it issued.

      # Suits lists that are fetched at least an hour before their next update.
      - alert: RevocationListLapsesSoon
        expr: storewatch_bundle_list_next_update_seconds < 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has a revocation list with less than an hour left in {{ $labels.bundle }}'
          description: Fetch the newest list. Strict revocation turns away the peers of an issuer whose list has lapsed.

      - alert: LastGoodCopyFailing
        expr: storewatch_bundle_last_good_working == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} cannot keep a last good copy of {{ $labels.bundle }}'
          description: LastGoodError and the log have the cause. A restart on a bad file would fail, or serve an older copy.

      - alert: StoreNotFollowed
        expr: storewatch_bundle_followed == 0
        for: 10m
        labels:
          severity: info
        annotations:
          summary: '{{ $labels.instance }} would not notice a change to a store of {{ $labels.bundle }}'
          description: NotFollowedReason and the log say why. Until that is mended, restart after each renewal.

      - alert: WatchedFileOutOfSync
        expr: storewatch_file_in_sync == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} is not using what is on disk in {{ $labels.file }}'
          description: The last good content is still in force. LastError and the log have the cause.

      # The reason is looked up for the description. As a label it would restart the wait whenever it changed.
      - alert: StandbyNotReady
        expr: storewatch_broker_ready_to_promote == 0 and storewatch_broker_primary == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'The standby {{ $labels.broker }} on {{ $labels.instance }} would not come up on what is on disk'
          description: >-
            {{ range printf "storewatch_broker_not_ready_reason{instance=%q,broker=%q}" $labels.instance $labels.broker | query
            }}{{ .Labels.reason }}{{ end }}

      - alert: BrokerRestartNeeded
        expr: storewatch_broker_restart_needed == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'An edit to {{ $labels.broker }} on {{ $labels.instance }} is not in force until it restarts'
          description: >-
            {{ range printf "storewatch_broker_restart_reason{instance=%q,broker=%q}" $labels.instance $labels.broker | query
            }}{{ .Labels.reason }}{{ end }}

      # A primary's broken configuration hurts nobody yet, but the broker would not start on it.
      - alert: PrimaryWouldNotRestart
        expr: storewatch_broker_ready_to_promote == 0 and storewatch_broker_primary == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'The primary {{ $labels.broker }} on {{ $labels.instance }} would not come up again on what is on disk'
          description: >-
            {{ range printf "storewatch_broker_not_ready_reason{instance=%q,broker=%q}" $labels.instance $labels.broker | query
            }}{{ .Labels.reason }}{{ end }}
