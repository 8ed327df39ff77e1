# For `promtool test rules`. chart.test.ts renders rules.json. Samples are a minute apart.
rule_files: [rules.json]
tests:
  - name: the first fail-open, whose series starts at 1
    interval: 1m
    input_series:
      - { series: &up 'up{job="apiserver",instance="a"}', values: 1x60 }
      - series: &failOpen 'apiserver_admission_webhook_fail_open_count{job="apiserver",instance="a",name="pods.mutate.cmp-guard"}'
        values: _x20 1x40
    alert_rule_test:
      - { eval_time: 19m, alertname: CmpGuardNotReached }
      - eval_time: 21m
        alertname: CmpGuardNotReached
        exp_alerts: &notReached
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'The API server could not call cmp-guard, and admitted a write unchecked.' }
      - { eval_time: 40m, alertname: CmpGuardNotReached }

  - name: the first fail-open of a new API server
    interval: 1m
    input_series:
      - { series: 'up{job="apiserver",instance="old"}', values: 1x20 }
      - { series: *up, values: _x20 1x40 }
      - { series: *failOpen, values: _x20 1x40 }
    alert_rule_test:
      - { eval_time: 21m, alertname: CmpGuardNotReached, exp_alerts: *notReached }

  - name: a later fail-open, but no old one that a new Prometheus finds
    interval: 1m
    input_series:
      - { series: *up, values: 1x60 }
      - { series: *failOpen, values: 3x30 4x30 }
    alert_rule_test:
      - { eval_time: 5m, alertname: CmpGuardNotReached }
      - { eval_time: 25m, alertname: CmpGuardNotReached }
      - { eval_time: 32m, alertname: CmpGuardNotReached, exp_alerts: *notReached }

  - name: an old fail-open after failed scrapes, and one of another webhook
    interval: 1m
    input_series:
      - { series: *up, values: 1x19 0x4 1x35 }
      - { series: *failOpen, values: 3x19 stale _x4 3x35 }
      - { series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: _x30 1+1x30 }
    alert_rule_test:
      - { eval_time: 37m, alertname: CmpGuardNotReached }

  - name: an error that stays through a change of leader, but no warning and no error that is soon mended
    interval: 1m
    input_series:
      - series: 'cmp_guard_audit_findings{namespace="cmp-guard",service="cmp-guard",pod="a",rule="token-missing",severity="error"}'
        values: 1x5 stale
      - series: 'cmp_guard_audit_findings{namespace="cmp-guard",service="cmp-guard",pod="b",rule="token-missing",severity="error"}'
        values: _x6 1x20
      - series: 'cmp_guard_audit_findings{namespace="cmp-guard",service="cmp-guard",pod="b",rule="tmp-shared",severity="warning"}'
        values: 1x26
      - series: 'cmp_guard_audit_findings{namespace="cmp-guard",service="cmp-guard",pod="b",rule="mount-impossible",severity="error"}'
        values: _x6 1x3 stale
    alert_rule_test:
      - { eval_time: 9m, alertname: CmpGuardPluginBroken }
      - eval_time: 11m
        alertname: CmpGuardPluginBroken
        exp_alerts:
          - exp_labels: { severity: warning, rule: token-missing }
            exp_annotations:
              summary: cmp-guard's audit finds an error in a plugin. The Events in Argo CD's namespace have the fix.

  - name: no leader, but not a short gap between two
    interval: 1m
    input_series:
      - { series: 'cmp_guard_controller_leader{namespace="cmp-guard",service="cmp-guard",pod="a"}', values: 1x5 0x35 }
      - {
          series: 'cmp_guard_controller_leader{namespace="cmp-guard",service="cmp-guard",pod="b"}',
          values: 0x7 1x12 0x20,
        }
    alert_rule_test:
      - { eval_time: 7m, alertname: CmpGuardNoLeader }
      - { eval_time: 15m, alertname: CmpGuardNoLeader }
      - eval_time: 30m
        alertname: CmpGuardNoLeader
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No cmp-guard replica holds the Lease, so nothing is audited and no sidecar is kept current.

  - name: a task that fails every 12 minutes, but not one that failed during a restart of the API server
    interval: 1m
    input_series:
      - series: 'cmp_guard_controller_failures_total{namespace="cmp-guard",service="cmp-guard",task="sidecars"}'
        values: 0 1x11 2x11 3x11 4x11
      - series: 'cmp_guard_controller_failures_total{namespace="cmp-guard",service="cmp-guard",task="watch"}'
        values: 0 9 30x45
    alert_rule_test:
      - { eval_time: 18m, alertname: CmpGuardControllerFailing }
      - eval_time: 23m
        alertname: CmpGuardControllerFailing
        exp_alerts:
          - exp_labels: { severity: warning, task: sidecars }
            exp_annotations:
              summary: A task of cmp-guard's controller keeps failing. The leader's log has the reason.
