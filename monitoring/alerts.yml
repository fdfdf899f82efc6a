# Prometheus alerts on the metrics of jmx-exporter.yml, and on those that storewatch gives without a JVM.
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

      # A handover waits on purpose, and a held change has the next alert.
      - alert: StoreOutOfSync
        expr: storewatch_bundle_in_sync == 0 unless storewatch_bundle_handover == 1 unless storewatch_bundle_held == 1
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} is not serving what is on disk in {{ $labels.bundle }}'
          description: A restart would load the refused file. Repair it first.

      - alert: ChangeHeldTooLong
        expr: storewatch_bundle_held == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} is holding back a change to {{ $labels.bundle }}'
          description: LastError names the node that is behind. Bring it up to date before this one restarts.

      # Nodes name their files differently, so their trust is compared by listener. Where a bundle names no listener,
      # its own name stands in.
      - record: storewatch:trust_by_listeners
        expr: |
          storewatch_bundle_trusted_authority
            * on (job, instance, reloader, bundle) group_left (listeners) storewatch_bundle_listeners
          or on (job, instance, reloader, bundle)
            label_replace(storewatch_bundle_trusted_authority, "listeners", "$1", "bundle", "(.*)")

      # PromQL cannot split a label, so each line takes one of a bundle's first eight listeners.
      - record: storewatch:trust_by_listener
        expr: |
          max by (job, instance, reloader, bundle, listener, authority) (
            label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){0}([^,]*).*")
            or label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){1}([^,]*).*")
            or label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){2}([^,]*).*")
            or label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){3}([^,]*).*")
            or label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){4}([^,]*).*")
            or label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){5}([^,]*).*")
            or label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){6}([^,]*).*")
            or label_replace(storewatch:trust_by_listeners, "listener", "$1", "listeners", "(?:[^,]*,){7}([^,]*).*")
          )

      # A job is taken to be one cluster. If yours has several, add your cluster label wherever "job" is listed.
      - alert: NodesDisagreeOnTrust
        expr: |
          count by (job, listener) (
            count by (job, listener, authority) (
              group by (job, listener, authority, instance) (storewatch:trust_by_listener{listener!=""})
            )
            < on (job, listener) group_left ()
            count by (job, listener) (group by (job, listener, instance) (storewatch:trust_by_listener))
          )
          unless on (job, listener) (
            storewatch:trust_by_listener and on (job, instance, reloader, bundle) storewatch_bundle_handover == 1
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: 'The nodes of {{ $labels.job }} trust different authorities on {{ $labels.listener }}'
          description: The status command shows which node lacks which. Mend that before you replace a key store.

      - alert: UnadmittedPeersConnected
        expr: storewatch_bundle_unadmitted_connections > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has connections whose peers {{ $labels.bundle }} would no longer admit'
          description: They work until they reconnect. Give those peers new certificates, or have them cut off.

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

      # An agent that did not start, or a jar that an upgrade left out, gives no metric that could turn red.
      - alert: StorewatchGone
        expr: |
          up == 1
          and on (job, instance) last_over_time(storewatch_bundle_in_sync[1d])
          unless on (job, instance) storewatch_bundle_in_sync
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} is running, but no longer follows any store'
          description: Look for an ERROR of storewatch at its last start. Until that is mended, a renewal needs a restart.

      # The metrics file of `storewatch watch` outlives it, and would stay green.
      - alert: WatchNotRunning
        expr: time() - storewatch_watch_timestamp_seconds > 300
        labels:
          severity: critical
        annotations:
          summary: 'storewatch watch on {{ $labels.instance }} has stopped writing its metrics'
          description: Start it again. Until then no renewal reaches its server.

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
