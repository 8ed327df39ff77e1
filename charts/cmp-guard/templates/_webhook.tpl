{{/*
One webhook. Takes root, name, door, group, resources and when (CEL), and optionally operations, namespaces, timeout
and deniable. There is no caBundle: only a field that the manifest omits survives apply, upgrade and rollback.
Defaults are spelt out so that the live object equals the rendered one.
*/}}
{{- define "cmp-guard.webhook" -}}
{{- $values := .root.Values -}}
- name: {{ .name }}.{{ .door }}.cmp-guard
  admissionReviewVersions: [v1]
  sideEffects: None
  matchPolicy: Equivalent
  failurePolicy: {{ if .deniable }}{{ $values.failurePolicy }}{{ else }}Ignore{{ end }}
  timeoutSeconds: {{ min $values.timeoutSeconds (.timeout | default 30) }}
  {{- if eq .door "mutate" }}
  reinvocationPolicy: IfNeeded
  {{- end }}
  clientConfig:
    service:
      name: {{ include "cmp-guard.name" .root }}
      namespace: {{ .root.Release.Namespace | quote }}
      path: /{{ .door }}
      port: {{ $values.service.port }}
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: In
        values: {{ .namespaces | default $values.argocdNamespaces | toJson }}
  rules:
    - apiGroups: [{{ .group | quote }}]
      apiVersions: [{{ eq .group "argoproj.io" | ternary "*" "v1" | quote }}]
      resources: {{ toJson .resources }}
      operations: {{ .operations | default (list "CREATE" "UPDATE") | toJson }}
      scope: Namespaced
  matchConditions:
    - name: not-being-deleted
      expression: '!has(object.metadata.deletionTimestamp)'
    - name: concerns-plugins
      expression: |-
        {{- .when | nindent 8 }}
{{- end }}

{{- define "cmp-guard.webhookMetadata" -}}
name: {{ include "cmp-guard.name" . }}
labels:
  {{- include "cmp-guard.labels" . | nindent 2 }}
{{- if eq .Values.tls.source "cert-manager" }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "cmp-guard.name" . }}
{{- end }}
{{- end }}
