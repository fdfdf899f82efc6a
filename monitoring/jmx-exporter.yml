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
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>SecondsToChainExpiry'
    name: storewatch_bundle_chain_expiry_seconds
    type: GAUGE
    help: Time until the first certificate of the served chain expires
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>SecondsToAuthorityExpiry'
    name: storewatch_bundle_authority_expiry_seconds
    type: GAUGE
    help: Time until the first trusted authority that is in use expires
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>SecondsToNextListUpdate'
    name: storewatch_bundle_list_next_update_seconds
    type: GAUGE
    help: Time until the first revocation list lapses
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>LastGoodWorking'
    name: storewatch_bundle_last_good_working
    type: GAUGE
    help: 0 if the last good copy could not be written
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>Generation'
    name: storewatch_bundle_generation
    type: GAUGE
    help: 1 at the start, and one more for each reload
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>Followed'
    name: storewatch_bundle_followed
    type: GAUGE
    help: 0 if a change to one of its stores would go unnoticed
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>ReadableByHost'
    name: storewatch_bundle_readable_by_host
    type: GAUGE
    help: 0 if the broker could not read its stores without storewatch
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>Listeners: (.+)'
    name: storewatch_bundle_listeners
    type: GAUGE
    value: 1
    help: The listeners that a bundle serves
    labels:
      reloader: $1
      bundle: $2
      listeners: $3
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>HandingOver:'
    name: storewatch_bundle_handover
    type: GAUGE
    help: 1 while a handover waits for its next step, and nothing is refused or held
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>Held:'
    name: storewatch_bundle_held
    type: GAUGE
    help: 1 while a change is held back
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>SecondsWatched:'
    name: storewatch_bundle_peers_watched_seconds
    type: GAUGE
    help: Time for which peers have been recorded
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>PeersOverflowed:'
    name: storewatch_bundle_peers_overflowed
    type: GAUGE
    help: 1 if a peer of the last day is missing from the record
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>PeersTracked:'
    name: storewatch_bundle_peers_tracked
    type: GAUGE
    help: 0 if the host has connections that are not recorded
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>UnadmittedConnections:'
    name: storewatch_bundle_unadmitted_connections
    type: GAUGE
    help: Open connections whose peer would no longer be admitted
    labels: *bundle
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)"><>DisconnectedCount:'
    name: storewatch_bundle_disconnected_total
    type: COUNTER
    help: Connections that were cut off
    labels: *bundle

  # A row of these tables is an authority, and its key is the fingerprint. A rule sees one item of a row at a time, so
  # only the first of these metrics can have the subject.
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)", key=([0-9a-f:]+)><Trusted>subject: (.*)'
    name: storewatch_bundle_trusted_authority
    type: GAUGE
    value: 1
    help: 1 for each trusted authority
    labels:
      reloader: $1
      bundle: $2
      authority: $3
      subject: $4
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)", key=([0-9a-f:]+)><Peers>openConnections:'
    name: storewatch_bundle_peer_connections
    type: GAUGE
    help: Open connections of the authority's peers
    labels: &authority
      reloader: $1
      bundle: $2
      authority: $3
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)", key=([0-9a-f:]+)><Peers>certificateCount:'
    name: storewatch_bundle_peer_certificates
    type: GAUGE
    help: Distinct certificates that the authority's peers have shown
    labels: *authority
  - pattern: 'io.storewatch<type=Bundle, reloader="(.*?)", name="(.*)", key=([0-9a-f:]+)><Peers>secondsSinceLastSeen:'
    name: storewatch_bundle_peer_last_seen_age_seconds
    type: GAUGE
    help: Time since a connection of one of the authority's peers was open
    labels: *authority

  - pattern: 'io.storewatch<type=File, reloader="(.*?)", name="(.*)"><>InSync'
    name: storewatch_file_in_sync
    type: GAUGE
    help: 1 if what is on disk is in force
    labels: &file
      reloader: $1
      file: $2
  - pattern: 'io.storewatch<type=File, reloader="(.*?)", name="(.*)"><>Generation'
    name: storewatch_file_generation
    type: GAUGE
    help: 1 at the start, and one more for each reload
    labels: *file
  - pattern: 'io.storewatch<type=File, reloader="(.*?)", name="(.*)"><>FailureCount'
    name: storewatch_file_failures_total
    type: COUNTER
    help: Bad edits that were kept out of force
    labels: *file

  - pattern: 'io.storewatch<type=Broker, name="(.*)"><>Role: PRIMARY'
    name: storewatch_broker_primary
    type: GAUGE
    value: 1
    help: &role 1 on a primary, and 0 on a standby
    labels: &broker
      broker: $1
  - pattern: 'io.storewatch<type=Broker, name="(.*)"><>Role: STANDBY'
    name: storewatch_broker_primary
    type: GAUGE
    value: 0
    help: *role
    labels: *broker
  - pattern: 'io.storewatch<type=Broker, name="(.*)"><>ReadyToPromote'
    name: storewatch_broker_ready_to_promote
    type: GAUGE
    help: 1 if the broker would come up on what is on disk
    labels: *broker
  - pattern: 'io.storewatch<type=Broker, name="(.*)"><>NotReadyReason: (.+)'
    name: storewatch_broker_not_ready_reason
    type: GAUGE
    value: 1
    help: Why the broker would not come up on what is on disk
    labels: &reason
      broker: $1
      reason: $2
  - pattern: 'io.storewatch<type=Broker, name="(.*)"><>RestartNeeded'
    name: storewatch_broker_restart_needed
    type: GAUGE
    help: 1 while an edit waits for a restart
    labels: *broker
  - pattern: 'io.storewatch<type=Broker, name="(.*)"><>RestartReason: (.+)'
    name: storewatch_broker_restart_reason
    type: GAUGE
    value: 1
    help: The edits that wait for a restart
    labels: *reason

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
  - pattern: 'io.storewatch<type=Reloader, name="(.*)"><>Role: PRIMARY'
    name: storewatch_reloader_primary
    type: GAUGE
    value: 1
    help: *role
    labels: *reloader
  - pattern: 'io.storewatch<type=Reloader, name="(.*)"><>Role: STANDBY'
    name: storewatch_reloader_primary
    type: GAUGE
    value: 0
    help: *role
    labels: *reloader
