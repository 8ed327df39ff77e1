{{/*
One webhook. Takes root, name, door, group, resources and when (CEL), and optionally operations, namespaces, timeout
and deniable. There is no caBundle: only a field that the manifest omits survives apply, upgrade and rollback.
Defaults are spelt out so that the live object equals the rendered one.
*/}}
{{- define "cmp-guard.webhook" -}}
{{- $values := .root.Values -}}
{{- $name := printf "%s.%s.cmp-guard" .name .door -}}
- name: {{ $name }}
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
      {{- include "cmp-guard.namespaceExpressions" (dict "root" .root "door" .door "name" $name "namespaces" .namespaces) | nindent 6 }}
  rules:
    - apiGroups: [{{ .group | quote }}]
      apiVersions: [{{ eq .group "argoproj.io" | ternary "*" "v1" | quote }}]
      resources: {{ toJson .resources }}
      operations: {{ .operations | default (list "CREATE" "UPDATE") | toJson }}
      scope: Namespaced
  matchConditions:
    - name: not-being-deleted
      expression: '!has({{ has "DELETE" (.operations | default list) | ternary "oldObject" "object" }}.metadata.deletionTimestamp)'
    - name: concerns-plugins
      expression: |-
        {{- .when | nindent 8 }}
{{- end }}

{{/*
Selects a webhook's namespaces. Takes root, door, the webhook's whole name, and optionally namespaces.
A selector is one field to server-side apply. Once AKS's admissions enforcer has added to it, an upgrade that leaves
its additions out is a conflict, so they are read from the live object and kept.
*/}}
{{- define "cmp-guard.namespaceExpressions" -}}
{{- $own := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" (.namespaces | default .root.Values.argocdNamespaces) }}
{{- $kind := eq .door "mutate" | ternary "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
{{- $live := lookup "admissionregistration.k8s.io/v1" $kind "" (include "cmp-guard.name" .root) }}
{{- $enforced := false }}
{{- range dig "metadata" "managedFields" list $live }}
{{- $enforced = or $enforced (eq (.manager | default "") "admissionsenforcer") }}
{{- end }}
{{- $expressions := list $own }}
{{- range $live.webhooks }}
{{- if and $enforced (eq .name $.name) }}
{{- range .namespaceSelector.matchExpressions }}
{{- if not (and (eq .key $own.key) (eq .operator $own.operator)) }}
{{- $expressions = append $expressions . }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- toYaml $expressions }}
{{- end }}

{{- define "cmp-guard.webhookMetadata" -}}
name: {{ include "cmp-guard.name" . }}
labels:
  {{- include "cmp-guard.labels" . | nindent 2 }}
{{- $annotations := deepCopy (.Values.webhookAnnotations | default dict) }}
{{- if eq .Values.tls.source "cert-manager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "cmp-guard.name" .)) }}
{{- end }}
{{- with $annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
