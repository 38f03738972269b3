# In each case one alert fires for what is ill, and none for what is well. Time starts at 0.
rule_files: [../../../../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{instance="ill", job="brevi"}', values: 0x60}
      - {series: 'up{instance="well", job="brevi"}', values: 1x58 0 0}
    promql_expr_test:
      - expr: &firing count by (alertname, job, instance) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviDown", job="brevi", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_request_duration_seconds_bucket{instance="ill", operation="visit", le="0.1"}', values: 0+580x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="well", operation="visit", le="0.1"}', values: 0+599x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="ill", operation="visit", le="2"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="well", operation="visit", le="2"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="ill", operation="visit", le="+Inf"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="well", operation="visit", le="+Inf"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_count{instance="ill", operation="visit"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_count{instance="well", operation="visit"}', values: 0+600x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviSlowRedirects", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_request_duration_seconds_bucket{instance="ill", operation="GET /api/v1/links", le="0.5"}', values: 0+540x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="well", operation="GET /api/v1/links", le="0.5"}', values: 0+590x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="ill", operation="GET /api/v1/links", le="2"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="well", operation="GET /api/v1/links", le="2"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="ill", operation="GET /api/v1/links", le="+Inf"}', values: 0+600x60}
      - {series: 'brevi_request_duration_seconds_bucket{instance="well", operation="GET /api/v1/links", le="+Inf"}', values: 0+600x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviSlowApi", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_requests_total{instance="ill", outcome="failed"}', values: 0+20x60}
      - {series: 'brevi_requests_total{instance="well", outcome="failed"}', values: 0+5x60}
      - {series: 'brevi_requests_total{instance="ill", outcome="refused"}', values: 0+1000x60}
      - {series: 'brevi_requests_total{instance="well", outcome="refused"}', values: 0+1000x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviErrors", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_cache_misses_total{instance="ill", tier="process"}', values: 0+1200x60}
      - {series: 'brevi_cache_misses_total{instance="well", tier="process"}', values: 0+1200x60}
      - {series: 'brevi_cache_hits_total{instance="ill", tier="process"}', values: 0+600x60}
      - {series: 'brevi_cache_hits_total{instance="well", tier="process"}', values: 0+6000x60}
      - {series: 'brevi_cache_misses_total{instance="idle", tier="process"}', values: 0+5x60}
      - {series: 'brevi_cache_hits_total{instance="idle", tier="process"}', values: 0x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviCacheMisses", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_breaker_open{instance="ill"}', values: 1x58 0 1}
      - {series: 'brevi_breaker_open{instance="well"}', values: 0x58 1 0}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviBreakerOpen", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_dependency_up{instance="ill", dependency="valkey"}', values: 0x60}
      - {series: 'brevi_dependency_up{instance="well", dependency="valkey"}', values: 1x58 0 0}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviDependencyDown", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_change_log_lag_seconds{instance="ill"}', values: 0+60x60}
      - {series: 'brevi_change_log_lag_seconds{instance="well"}', values: 1x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviChangeLogLag", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_queue_messages{job="ill", queue="dead"}', values: 1x60}
      - {series: 'brevi_queue_messages{job="well", queue="dead"}', values: 0x60}
      - {series: 'brevi_queue_messages{job="well", queue="clicks"}', values: 9x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviDeadLetters", job="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_spool_batches{instance="ill"}', values: 0+1x60}
      - {series: 'brevi_spool_batches{instance="well"}', values: 0x57 3 3 3}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviClicksSpooled", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_clicks_dropped_total{instance="ill"}', values: 0x58 7 7}
      - {series: 'brevi_clicks_dropped_total{instance="well"}', values: 0 7x59}
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="BreviClicksDropped", instance="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_last_backup_timestamp_seconds{job="ill"}', values: -100000x90}
      - {series: 'brevi_last_backup_timestamp_seconds{job="well"}', values: -80000x90}
      - {series: 'brevi_last_backup_timestamp_seconds{job="well", instance="follower"}', values: -999999x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="BreviBackupStale", job="ill"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'brevi_certificate_expiry_timestamp_seconds{instance="ill"}', values: 1000000x90}
      - {series: 'brevi_certificate_expiry_timestamp_seconds{instance="well"}', values: 2600000x90}
    promql_expr_test:
      - expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="BreviCertificateEnding", instance="ill"}', value: 1}]
