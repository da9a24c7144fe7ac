# For live workers scraped as job="zhudag-worker". docs/operations.md says what each failure means.
groups:
  - name: zhudag
    rules:
      - alert: ZhudagNoWorker
        expr: absent(zhudag_ready{job="zhudag-worker"} == 1)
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
        expr: changes(process_start_time_seconds{job="zhudag-worker"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          remedy: The last entry before each start names the cause.

      # Every worker reports the whole group's lag, so it is not summed.
      - alert: ZhudagLagNotFalling
        expr: |
          max by (topic) (zhudag_lag{job="zhudag-worker"}) > 1000
          and max by (topic) (zhudag_lag{job="zhudag-worker"}) >= max by (topic) (zhudag_lag{job="zhudag-worker"} offset 15m)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The backlog on {{ $labels.topic }} is not shrinking.
          remedy: Run `zhudag status`. Add workers, up to the number of partitions.

      - alert: ZhudagDeadLetters
        expr: sum by (cause) (increase(zhudag_dead_letters_total{job="zhudag-worker"}[1h])) > 0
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
        expr: count by (profile) (count by (profile, release) (zhudag_release{job="zhudag-worker"})) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Workers disagree on the release for {{ $labels.profile }} pages.
          remedy: Finish the rolling restart.
