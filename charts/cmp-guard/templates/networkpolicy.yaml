{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "cmp-guard.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "cmp-guard.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $port, $peers := dict "webhook" $policy.webhookFrom "metrics" $policy.metricsFrom }}
    - ports:
        - port: {{ index $.Values.ports $port }}
          protocol: TCP
      {{- with $peers }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  # The API server is reached by its address, so no DNS is needed.
  egress:
    - ports:
        {{- range $policy.apiServerPorts }}
        - port: {{ . }}
          protocol: TCP
        {{- end }}
      {{- with $policy.apiServerTo }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
