# Prometheus rules for every series with a damson_cluster label. The chart narrows them to its own cluster.
groups:
  - name: damson
    rules:
      - alert: DamsonDiskAlmostFull
        expr: damson_disk_free_bytes{damson_cluster!=""} / damson_disk_size_bytes < 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          runbook: docs/alerts.md#damsondiskalmostfull
          summary: "{{ $labels.pod }} has {{ $value | humanizePercentage }} of its volume free. Grow it or add segments."

      - alert: DamsonCoordinatorDown
        expr: |
          group by (namespace, damson_cluster) (damson_data_bytes{damson_cluster!=""})
          unless group by (namespace, damson_cluster) (damson_segment_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          runbook: docs/alerts.md#damsoncoordinatordown
          summary: "The coordinator of {{ $labels.damson_cluster }} does not answer."

      - alert: DamsonStandbyLost
        expr: max by (namespace, damson_cluster) (damson_standby_ready{damson_cluster!=""}) == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonstandbylost
          summary: "{{ $labels.damson_cluster }} commits without its standby, which cannot take over."

      - alert: DamsonSegmentDown
        expr: min by (namespace, damson_cluster, target) (damson_segment_up{damson_cluster!=""}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          runbook: docs/alerts.md#damsonsegmentdown
          summary: "Segment {{ $labels.target }} of {{ $labels.damson_cluster }} is down."

      - alert: DamsonMirrorsLost
        expr: max by (namespace, damson_cluster) (damson_unmirrored_files{damson_cluster!=""}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonmirrorslost
          summary: "{{ $value }} files of {{ $labels.damson_cluster }} have only one copy."

      - alert: DamsonFilesDamaged
        expr: max by (namespace, damson_cluster) (damson_damaged_files{damson_cluster!=""}) > 0
        labels: { severity: critical }
        annotations:
          runbook: docs/alerts.md#damsonfilesdamaged
          summary: "{{ $value }} files of {{ $labels.damson_cluster }} have no good copy. The coordinator's log names them."

      - alert: DamsonFilesRepaired
        expr: sum by (namespace, damson_cluster) (increase(damson_repaired_files_total{damson_cluster!=""}[1h])) > 0
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonfilesrepaired
          summary: "Damaged files of {{ $labels.damson_cluster }} were repaired. The coordinator's log names the segment whose disk is at fault."

      # A cluster that has never been backed up counts from its coordinator's start.
      - alert: DamsonBackupStale
        expr: |
          time() - (
            max by (namespace, damson_cluster) (damson_backup_last_success_timestamp_seconds{damson_cluster!=""} > 0)
            or max by (namespace, damson_cluster) (process_start_time_seconds{damson_cluster!="", role="coordinator"})
          ) > 36 * 3600
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonbackupstale
          summary: "{{ $labels.damson_cluster }} has had no backup for 36 hours."

      - alert: DamsonResizeStalled
        expr: |
          max by (namespace, damson_cluster) (
            damson_resize_in_progress{damson_cluster!=""} == 1
            and changes(damson_resize_tables_done[5m]) == 0
            and changes(damson_resize_moved_rows_total[5m]) == 0
          )
        for: 25m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonresizestalled
          summary: "The resize of {{ $labels.damson_cluster }} makes no progress. Its status says what it waits for."

      - alert: DamsonCancelsSlow
        expr: |
          histogram_quantile(0.95,
            sum by (namespace, damson_cluster, le) (rate(damson_cancel_latency_seconds_bucket{damson_cluster!=""}[15m]))
          ) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsoncancelsslow
          summary: "Cancelled queries of {{ $labels.damson_cluster }} take more than a second to stop."

      - alert: DamsonSubscriptionStopped
        expr: max by (namespace, damson_cluster, subscription) (damson_subscription_stopped{damson_cluster!=""}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonsubscriptionstopped
          summary: "Subscription {{ $labels.subscription }} of {{ $labels.damson_cluster }} is stopped by an error."

      - alert: DamsonSubscriptionBehind
        expr: max by (namespace, damson_cluster, subscription) (damson_subscription_lag_seconds{damson_cluster!=""}) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonsubscriptionbehind
          summary: "Subscription {{ $labels.subscription }} of {{ $labels.damson_cluster }} is more than 5 minutes behind."

      - alert: DamsonWriteBufferFull
        expr: max by (namespace, damson_cluster) (damson_write_buffer_entries{damson_cluster!=""}) > 90000
        for: 10m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonwritebufferfull
          summary: "The write buffer of {{ $labels.damson_cluster }} is not flushed fast enough."

      - alert: DamsonEvaluatorsUnused
        expr: sum by (namespace, damson_cluster) (rate(damson_evaluator_stand_ins_total{damson_cluster!=""}[5m])) > 1
        for: 30m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsonevaluatorsunused
          summary: "The coordinator of {{ $labels.damson_cluster }} keeps standing in for evaluators."

      - alert: DamsonGroupQueueing
        expr: max by (namespace, damson_cluster, group) (damson_group_queries_queued{damson_cluster!=""}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          runbook: docs/alerts.md#damsongroupqueueing
          summary: "Statements of group {{ $labels.group }} of {{ $labels.damson_cluster }} have been queueing for 30 minutes."
