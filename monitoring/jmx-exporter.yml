# Rules for the Prometheus JMX exporter. Use the file as it is, or put its rules ahead of those that you have.
lowercaseOutputName: true
includeObjectNames:
  - 'io.storewatch:*'
  - 'kafka.server:type=BrokerMetrics,*'
rules:
  # The same names that the exporter's example rules for Kafka give these meters.
  - pattern: 'kafka.server<type=BrokerMetrics, name=NumSecurityStoreReloadSuccessPerSec, store_type=(\w+)><>Count'
    name: kafka_server_brokermetrics_numsecuritystorereloadsuccess_total
    type: COUNTER
    help: Stores whose new content went into service
    labels:
      store_type: $1
  - pattern: 'kafka.server<type=BrokerMetrics, name=NumSecurityStoreReloadFailurePerSec, store_type=(\w+)><>Count'
    name: kafka_server_brokermetrics_numsecuritystorereloadfailure_total
    type: COUNTER
    help: Bad stores that were kept out of service
    labels:
      store_type: $1

  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>InSync'
    name: storewatch_bundle_in_sync
    type: GAUGE
    help: 1 if what is on disk is what is served
    labels: &bundle
      reloader: $1
      bundle: $2
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>SecondsToExpiry'
    name: storewatch_bundle_expiry_seconds
    type: GAUGE
    help: Time until the served certificate expires
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>Generation'
    name: storewatch_bundle_generation
    type: GAUGE
    help: 1 at the start, and one more for each reload
    labels: *bundle

  - pattern: 'io.storewatch<type=Reloader, name="(.*)"><>EventsWorking'
    name: storewatch_reloader_events_working
    type: GAUGE
    help: 1 if changes are noticed through file events
    labels: &reloader
      reloader: $1
  - pattern: 'io.storewatch<type=Reloader, name="(.*)"><>RefreshWindowMs'
    name: storewatch_reloader_refresh_window_seconds
    type: GAUGE
    valueFactor: 0.001
    help: Longest time between two looks at a file
    labels: *reloader
  - pattern: 'io.storewatch<type=Reloader, name="(.*)"><>LastCheckAgeMs'
    name: storewatch_reloader_last_check_age_seconds
    type: GAUGE
    valueFactor: 0.001
    help: Age of the last check of the files
    labels: *reloader
