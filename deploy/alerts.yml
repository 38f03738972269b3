# Prometheus rules for Brevi. BreviDown expects the scrape job to be called `brevi`.
groups:
  - name: brevi
    rules:
      - alert: BreviDown
        expr: up{job="brevi"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Read its log, and run `brevi doctor`.

      - alert: BreviSlowRedirects
        # Cached visits are timed in batches, so they are left out: this is about those that need a lookup.
        expr: |
          histogram_quantile(0.99, sum by (job, instance, le) (
            rate(brevi_request_duration_seconds_bucket{operation="visit"}[5m]))) > 0.1
          and sum by (job, instance) (rate(brevi_request_duration_seconds_count{operation="visit"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, 1% of uncached redirects take over 100 ms"
          description: Look at the latency of the database and Valkey, and at the node's CPU.

      - alert: BreviSlowApi
        expr: |
          histogram_quantile(0.95, sum by (job, instance, le) (
            rate(brevi_request_duration_seconds_bucket{operation!~"(cached )?visit"}[5m]))) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, 5% of API calls take over 500 ms"
          description: Find the operation on the dashboard, then look at the database's load and disk.

      - alert: BreviErrors
        expr: |
          sum by (job, instance, operation) (rate(brevi_requests_total{outcome="failed"}[5m]))
          / sum by (job, instance, operation) (rate(brevi_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "On {{ $labels.instance }}, over 1% of {{ $labels.operation }} fails"
          description: The log has the cause of each failure.

      - alert: BreviCacheMisses
        expr: |
          rate(brevi_cache_misses_total{tier="process"}[10m]) > 10
          and rate(brevi_cache_misses_total{tier="process"}[10m]) > rate(brevi_cache_hits_total{tier="process"}[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, most lookups miss the cache"
          description: If links are being evicted, raise BREVI_CACHE_MB. If not, someone may be guessing slugs.

      - alert: BreviBreakerOpen
        # It closes for a moment to try again, so most of the time is enough.
        expr: avg_over_time(brevi_breaker_open[3m]) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has paused its calls to PostgreSQL"
          description: Only cached links redirect, and changes are refused. Bring PostgreSQL back.

      - alert: BreviDependencyDown
        expr: brevi_dependency_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dependency }} is down or lagging for {{ $labels.instance }}"
          description: Run `brevi doctor` there. Brevi reconnects by itself.

      - alert: BreviChangeLogLag
        expr: brevi_change_log_lag_seconds > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is over 30 s behind with changes"
          description: It may redirect edited and deleted links as they were. Check its way to the database.

      - alert: BreviDeadLetters
        expr: max by (job) (brevi_queue_messages{queue="dead"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "RabbitMQ holds messages that no worker could store"
          description: See why with `brevi dead-letters list`, mend that, and run `brevi dead-letters replay`.

      - alert: BreviClicksSpooled
        expr: brevi_spool_batches > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Clicks are waiting on the disk of {{ $labels.instance }}"
          description: Bring RabbitMQ or PostgreSQL back before BREVI_SPOOL_MB is full, and keep the data folder.

      - alert: BreviClicksDropped
        expr: increase(brevi_clicks_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is losing clicks"
          description: Its buffer is full. Check the store, the free disk and BREVI_SPOOL_MB.

      - alert: BreviBackupStale
        # For daily backups. Only one node makes them, and the time is 0 before the first.
        expr: time() - max by (job) (brevi_last_backup_timestamp_seconds) > 26 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "There has been no backup for over 26 hours"
          description: The log says why. Check that BREVI_BACKUP_DIR can be written to and has room.

      - alert: BreviCertificateEnding
        expr: brevi_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A certificate of {{ $labels.instance }} ends within 14 days"
          description: Replace the files, or read in the log why ACME fails. Check the domain's DNS and port 80.
