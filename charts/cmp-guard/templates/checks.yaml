{{- /* What values.schema.json cannot express. This file renders nothing. */}}
{{- $namespace := .Release.Namespace }}
{{- if or (has $namespace .Values.argocdNamespaces) (lookup "v1" "ConfigMap" $namespace "argocd-cm") }}
{{- fail (printf "cmp-guard needs a namespace of its own, and %q is an Argo CD namespace: the right to create a Secret there could mint Argo CD's tokens. Use --namespace cmp-guard --create-namespace." $namespace) }}
{{- end }}
{{- if and (eq .Values.tls.source "secret") (not .Values.tls.existingSecret) }}
{{- fail "tls.source=secret needs tls.existingSecret" }}
{{- end }}
{{- if and .Values.tls.existingSecret (ne .Values.tls.source "secret") }}
{{- fail "tls.existingSecret is used only with tls.source=secret" }}
{{- end }}
{{- if and .Values.tls.issuerRef (ne .Values.tls.source "cert-manager") }}
{{- fail "tls.issuerRef is used only with tls.source=cert-manager" }}
{{- end }}
{{- if and .Values.clientAuth.names (not .Values.clientAuth.ca) }}
{{- fail "clientAuth.names needs clientAuth.ca" }}
{{- end }}
{{- if and .Values.prometheusRule.enabled (not .Values.serviceMonitor.enabled) }}
{{- fail "prometheusRule.enabled needs serviceMonitor.enabled, whose labels the alerts select" }}
{{- end }}
{{- with .Values.images }}
{{- if and (or .pullSecret .ca .mirrors .proxy) (not .registries) }}
{{- fail "images.pullSecret, ca, mirrors and proxy need images.registries" }}
{{- end }}
{{- end }}
