# For the live workers of one deployment, under any `job` label. Replays, which report zhudag_replay 1, are left out.
# docs/operations.md says what each failure means.
groups:
  - name: zhudag
    rules:
      - alert: ZhudagNoWorker
        expr: absent(zhudag_ready == 1 unless on (job, instance) zhudag_replay == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is ready, so no page is being corrected.
          remedy: Read /readyz, and the last entry of each worker's log.

      - alert: ZhudagWorkerStalled
        expr: zhudag_live == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The loop of {{ $labels.instance }} has stopped turning.
          remedy: Restart it, and check its device.

      - alert: ZhudagWorkerRestarting
        expr: |
          changes(process_start_time_seconds[30m]) > 3
          and on (job, instance) last_over_time(zhudag_live[30m])
          unless on (job, instance) last_over_time(zhudag_replay[30m]) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          remedy: The last entry before each start names the cause.

      # Every worker reports the whole group's lag, so it is not summed.
      - record: topic:zhudag_lag:max
        expr: max by (topic) (zhudag_lag unless on (job, instance) zhudag_replay == 1)

      - alert: ZhudagLagNotFalling
        expr: topic:zhudag_lag:max > 1000 and topic:zhudag_lag:max >= topic:zhudag_lag:max offset 15m
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The backlog on {{ $labels.topic }} is not shrinking.
          remedy: Run `zhudag status`. Add workers, up to the number of partitions.

      - alert: ZhudagDeadLetters
        expr: |
          sum by (cause) (
            increase(zhudag_dead_letters_total[1h]) unless on (job, instance) last_over_time(zhudag_replay[1h]) == 1
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Records gave no edit event ({{ $labels.cause }}).
          remedy: Run `zhudag dead-letters list --open`.

      - alert: ZhudagErrorRateDoubled
        expr: |
          sum by (profile) (rate(zhudag_error_rate_sum[1h])) / sum by (profile) (rate(zhudag_error_rate_count[1h]))
          > 2 * sum by (profile) (rate(zhudag_error_rate_sum[7d])) / sum by (profile) (rate(zhudag_error_rate_count[7d]))
          and sum by (profile) (increase(zhudag_error_rate_count[1h])) > 1000
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.profile }} pages have twice the week's share of errors."
          remedy: Look for a new OCR engine, script or font upstream.

      - alert: ZhudagMixedReleases
        expr: count by (profile) (count by (profile, release) (zhudag_release unless on (job, instance) zhudag_replay == 1)) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Workers disagree on the release for {{ $labels.profile }} pages.
          remedy: Finish the rolling restart.
