# For `promtool test rules`. In each case the cluster "sick" must fire and the cluster "well" must not.
rule_files: [../damson/alerts.yaml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - { series: 'damson_disk_free_bytes{damson_cluster="sick", pod="sick-segment-0"}', values: 5x10 }
      - { series: 'damson_disk_size_bytes{damson_cluster="sick", pod="sick-segment-0"}', values: 100x10 }
      - { series: 'damson_disk_free_bytes{damson_cluster="well", pod="well-segment-0"}', values: 11x10 }
      - { series: 'damson_disk_size_bytes{damson_cluster="well", pod="well-segment-0"}', values: 100x10 }
    alert_rule_test:
      - alertname: DamsonDiskAlmostFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, damson_cluster: sick, pod: sick-segment-0 }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsondiskalmostfull",
                summary: sick-segment-0 has 5% of its volume free. Grow it or add segments.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_data_bytes{damson_cluster="sick"}', values: 1x10 }
      - { series: 'damson_segment_up{damson_cluster="sick", target="0"}', values: 1 stale }
      - { series: 'damson_data_bytes{damson_cluster="well"}', values: 1x10 }
      - { series: 'damson_segment_up{damson_cluster="well", target="0"}', values: 1x10 }
    alert_rule_test:
      - alertname: DamsonCoordinatorDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, damson_cluster: sick }
            exp_annotations:
              { runbook: "docs/alerts.md#damsoncoordinatordown", summary: The coordinator of sick does not answer. }

  - interval: 1m
    input_series:
      - { series: 'damson_standby_ready{damson_cluster="sick"}', values: 1 0x9 }
      - { series: 'damson_standby_ready{damson_cluster="well"}', values: 1 1 1 0 0 1x5 }
    alert_rule_test:
      - alertname: DamsonStandbyLost
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsonstandbylost",
                summary: "sick commits without its standby, which cannot take over.",
              }

  - interval: 1m
    input_series:
      - { series: 'damson_segment_up{damson_cluster="sick", target="2"}', values: 1 0 0 0 }
      - { series: 'damson_segment_up{damson_cluster="well", target="2"}', values: 1 0 1 0 }
    alert_rule_test:
      - alertname: DamsonSegmentDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, damson_cluster: sick, target: "2" }
            exp_annotations: { runbook: "docs/alerts.md#damsonsegmentdown", summary: Segment 2 of sick is down. }

  - interval: 1m
    input_series:
      - { series: 'damson_unmirrored_files{damson_cluster="sick"}', values: 7x20 }
      - { series: 'damson_unmirrored_files{damson_cluster="well"}', values: 7x9 0x10 }
    alert_rule_test:
      - alertname: DamsonMirrorsLost
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              { runbook: "docs/alerts.md#damsonmirrorslost", summary: 7 files of sick have only one copy. }

  - interval: 1m
    input_series:
      - { series: 'damson_damaged_files{damson_cluster="sick"}', values: 0x3 2x5 }
      - { series: 'damson_damaged_files{damson_cluster="well"}', values: 2x3 0x5 }
    alert_rule_test:
      - alertname: DamsonFilesDamaged
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, damson_cluster: sick }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsonfilesdamaged",
                summary: 2 files of sick have no good copy. The coordinator's log names them.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_repaired_files_total{damson_cluster="sick"}', values: 0x70 1x20 }
      - { series: 'damson_repaired_files_total{damson_cluster="well"}', values: 0x3 1x90 }
    alert_rule_test:
      - alertname: DamsonFilesRepaired
        eval_time: 80m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              runbook: docs/alerts.md#damsonfilesrepaired
              summary: Damaged files of sick were repaired. The coordinator's log names the segment whose disk is at fault.

  - interval: 5m
    input_series:
      - { series: 'damson_backup_last_success_timestamp_seconds{damson_cluster="sick"}', values: 60x450 }
      - { series: 'process_start_time_seconds{damson_cluster="sick", role="coordinator"}', values: 90000x450 }
      - { series: 'damson_backup_last_success_timestamp_seconds{damson_cluster="never"}', values: 0x450 }
      - { series: 'process_start_time_seconds{damson_cluster="never", role="coordinator"}', values: 60x450 }
      - { series: 'damson_backup_last_success_timestamp_seconds{damson_cluster="well"}', values: 90000x450 }
      - { series: 'process_start_time_seconds{damson_cluster="well", role="coordinator"}', values: 60x450 }
      - { series: 'damson_backup_last_success_timestamp_seconds{damson_cluster="new"}', values: 0x450 }
      - { series: 'process_start_time_seconds{damson_cluster="new", role="coordinator"}', values: 90000x450 }
    alert_rule_test:
      - alertname: DamsonBackupStale
        eval_time: 37h
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              { runbook: "docs/alerts.md#damsonbackupstale", summary: sick has had no backup for 36 hours. }
          - exp_labels: { severity: warning, damson_cluster: never }
            exp_annotations:
              { runbook: "docs/alerts.md#damsonbackupstale", summary: never has had no backup for 36 hours. }

  - interval: 1m
    input_series:
      - { series: 'damson_resize_in_progress{damson_cluster="sick"}', values: 1x40 }
      - { series: 'damson_resize_tables_done{damson_cluster="sick"}', values: 0 1 2x38 }
      - { series: 'damson_resize_moved_rows_total{damson_cluster="sick"}', values: 0 10 20x38 }
      - { series: 'damson_resize_in_progress{damson_cluster="well"}', values: 1x40 }
      - { series: 'damson_resize_tables_done{damson_cluster="well"}', values: 0x40 }
      - { series: 'damson_resize_moved_rows_total{damson_cluster="well"}', values: 0+1000x40 }
    alert_rule_test:
      - alertname: DamsonResizeStalled
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsonresizestalled",
                summary: The resize of sick makes no progress. Its status says what it waits for.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_cancel_latency_seconds_bucket{damson_cluster="sick", le="1"}', values: 0+5x20 }
      - { series: 'damson_cancel_latency_seconds_bucket{damson_cluster="sick", le="10"}', values: 0+10x20 }
      - { series: 'damson_cancel_latency_seconds_bucket{damson_cluster="sick", le="+Inf"}', values: 0+10x20 }
      - { series: 'damson_cancel_latency_seconds_bucket{damson_cluster="well", le="1"}', values: 0+99x20 }
      - { series: 'damson_cancel_latency_seconds_bucket{damson_cluster="well", le="10"}', values: 0+100x20 }
      - { series: 'damson_cancel_latency_seconds_bucket{damson_cluster="well", le="+Inf"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: DamsonCancelsSlow
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsoncancelsslow",
                summary: Cancelled queries of sick take more than a second to stop.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_subscription_stopped{damson_cluster="sick", subscription="one"}', values: 1x40 }
      - { series: 'damson_subscription_stopped{damson_cluster="well", subscription="one"}', values: 1 0x39 }
    alert_rule_test:
      - alertname: DamsonSubscriptionStopped
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick, subscription: one }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsonsubscriptionstopped",
                summary: Subscription one of sick is stopped by an error.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_subscription_lag_seconds{damson_cluster="sick", subscription="one"}', values: 400x40 }
      - { series: 'damson_subscription_lag_seconds{damson_cluster="well", subscription="one"}', values: 2x40 }
    alert_rule_test:
      - alertname: DamsonSubscriptionBehind
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick, subscription: one }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsonsubscriptionbehind",
                summary: Subscription one of sick is more than 5 minutes behind.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_write_buffer_entries{damson_cluster="sick"}', values: 100000x40 }
      - { series: 'damson_write_buffer_entries{damson_cluster="well"}', values: 5000x40 }
    alert_rule_test:
      - alertname: DamsonWriteBufferFull
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsonwritebufferfull",
                summary: The write buffer of sick is not flushed fast enough.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_evaluator_stand_ins_total{damson_cluster="sick"}', values: 0+600x40 }
      - { series: 'damson_evaluator_stand_ins_total{damson_cluster="well"}', values: 0+1x40 }
    alert_rule_test:
      - alertname: DamsonEvaluatorsUnused
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsonevaluatorsunused",
                summary: The coordinator of sick keeps standing in for evaluators.,
              }

  - interval: 1m
    input_series:
      - { series: 'damson_group_queries_queued{damson_cluster="sick", group="one"}', values: 3x40 }
      - { series: 'damson_group_queries_queued{damson_cluster="well", group="one"}', values: 3x20 0 3x19 }
    alert_rule_test:
      - alertname: DamsonGroupQueueing
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: warning, damson_cluster: sick, group: one }
            exp_annotations:
              {
                runbook: "docs/alerts.md#damsongroupqueueing",
                summary: Statements of group one of sick have been queueing for 30 minutes.,
              }
