{{- if .Values.prometheusRule.enabled }}
{{- $name := include "cmp-guard.name" . }}
{{- $failOpen := `apiserver_admission_webhook_fail_open_count{name=~".+[.]cmp-guard"}` }}
{{- $own := printf "{namespace=%q,service=%q}" .Release.Namespace $name -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "cmp-guard.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: cmp-guard
      rules:
        - alert: CmpGuardDown
          expr: absent(up{{ $own }} == 1)
          for: 5m
          labels:
            severity: {{ eq .Values.failurePolicy "Fail" | ternary "critical" "warning" }}
          annotations:
            summary: No cmp-guard replica is up, so plugin changes are {{ eq .Values.failurePolicy "Fail" | ternary "refused" "admitted unchecked" }}.
        - alert: CmpGuardNotReached
          {{- /*
          The API server makes the series at the first failure, with the value 1, which is no increase. So a new series
          counts too, unless it only seems new because its scrape was failing or Prometheus has just started.
          */}}
          expr: |-
            sum(increase({{ $failOpen }}[15m])) > 0
            or sum(
              {{ $failOpen }}
              unless {{ $failOpen }} offset 15m
              unless on (job, instance) up offset 15m == 0
              and on () up offset 15m
            ) > 0
          labels:
            severity: warning
          annotations:
            summary: The API server could not call cmp-guard, and admitted a write unchecked.
        - alert: CmpGuardCertificateExpiring
          expr: min(cmp_guard_certificate_expiry_timestamp_seconds{{ $own }}) - time() < 7 * 86400
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: A cmp-guard replica has no certificate, or one that expires within a week.
        - alert: CmpGuardCertificateChecksFailing
          expr: sum(increase(cmp_guard_certificate_check_failures_total{{ $own }}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: cmp-guard cannot check its certificate or its caBundle. Its log has the reason.
        - alert: CmpGuardLookupsFailing
          expr: sum by (kind) (increase(cmp_guard_lookup_failures_total{{ $own }}[30m])) > 5
          labels:
            severity: warning
          annotations:
            summary: cmp-guard cannot read some objects, so it skips the checks that need them.
        - alert: CmpGuardRuleCrashing
          expr: sum by (rule) (cmp_guard_rule_crashes_total{{ $own }}) > 0
          labels:
            severity: info
          annotations:
            summary: A cmp-guard rule has thrown and been skipped since the replica started. Its log has the error.
        {{- if include "cmp-guard.controller" . }}
        - alert: CmpGuardPluginBroken
          expr: max by (rule) (cmp_guard_audit_findings{{ printf "{namespace=%q,service=%q,severity=\"error\"}" .Release.Namespace $name }}) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: cmp-guard's audit finds an error in a plugin. The Events in Argo CD's namespace have the fix.
        - alert: CmpGuardNoLeader
          expr: max(cmp_guard_controller_leader{{ $own }}) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: No cmp-guard replica holds the Lease, so nothing is audited and no sidecar is kept current.
        - alert: CmpGuardControllerFailing
          {{- /* A refused write is tried again at least every 12 minutes, so a lasting fault leaves no gap. */}}
          expr: sum by (task) (increase(cmp_guard_controller_failures_total{{ $own }}[15m])) > 0
          for: 20m
          labels:
            severity: warning
          annotations:
            summary: A task of cmp-guard's controller keeps failing. The leader's log has the reason.
        {{- end }}
{{- end }}
