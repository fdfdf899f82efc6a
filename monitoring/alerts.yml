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
