# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a busy, healthy worker raises nothing, beside a replay and another program that restarts
    interval: 1m
    input_series:
      - {series: 'zhudag_ready{job="kubernetes-pods",instance="a"}', values: 1x120}
      - {series: 'zhudag_live{job="kubernetes-pods",instance="a"}', values: 1x120}
      - {series: 'zhudag_lag{job="kubernetes-pods",instance="a",topic="pages.ocr"}', values: 900000-5000x120}
      - {series: 'zhudag_dead_letters_total{job="kubernetes-pods",instance="a",cause="malformed"}', values: 3x120}
      - {series: 'zhudag_release{job="kubernetes-pods",instance="a",profile="ocr",release="1"}', values: 1x120}
      - {series: 'zhudag_release{job="kubernetes-pods",instance="a",profile="typed",release="2"}', values: 1x120}
      - {series: 'zhudag_error_rate_count{profile="ocr"}', values: 0+100x120}
      - {series: 'zhudag_error_rate_sum{profile="ocr"}', values: 0+5x120}
      - {series: 'zhudag_replay{job="kubernetes-pods",instance="a"}', values: 0x120}
      - {series: 'zhudag_replay{job="kubernetes-pods",instance="b"}', values: 1x120}
      - {series: 'zhudag_lag{job="kubernetes-pods",instance="b",topic="pages.ocr"}', values: 2000000x120}
      - {series: 'zhudag_dead_letters_total{job="kubernetes-pods",instance="b",cause="malformed"}', values: 0+1x120}
      - {series: 'zhudag_release{job="kubernetes-pods",instance="b",profile="ocr",release="3"}', values: 1x120}
      - {series: 'process_start_time_seconds{job="kubernetes-pods",instance="c"}', values: 0+60x120}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2h, exp_samples: []}

  - name: every alert can fire
    interval: 1m
    input_series:
      - {series: 'zhudag_ready{job="kubernetes-pods",instance="a"}', values: 0x720}
      - {series: 'zhudag_replay{job="kubernetes-pods",instance="a"}', values: 0x720}
      - {series: 'zhudag_ready{job="kubernetes-pods",instance="b"}', values: 1x720}
      - {series: 'zhudag_replay{job="kubernetes-pods",instance="b"}', values: 1x720}
      - {series: 'zhudag_live{job="kubernetes-pods",instance="a"}', values: 0x720}
      - {series: 'process_start_time_seconds{job="kubernetes-pods",instance="a"}', values: 0+60x720}
      - {series: 'zhudag_lag{job="kubernetes-pods",instance="a",topic="pages.ocr"}', values: 5000x720}
      - {series: 'zhudag_dead_letters_total{job="kubernetes-pods",instance="a",cause="malformed"}', values: 0x700 1x20}
      - {series: 'zhudag_release{job="kubernetes-pods",instance="a",profile="ocr",release="1"}', values: 1x720}
      - {series: 'zhudag_release{job="kubernetes-pods",instance="a",profile="ocr",release="2"}', values: 1x720}
      - {series: 'zhudag_error_rate_count{profile="ocr"}', values: 0+100x720}
      - {series: 'zhudag_error_rate_sum{profile="ocr"}', values: 0+1x600 620+20x119}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 12h
        exp_samples: [{labels: "{}", value: 7}]
