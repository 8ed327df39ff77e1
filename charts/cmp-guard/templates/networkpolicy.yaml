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
    {{- if (.Values.images | default dict).registries }}
    - ports:
        {{- range $policy.registryPorts | default (list 443) }}
        - port: {{ . }}
          protocol: TCP
        {{- end }}
      {{- with $policy.registriesTo }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- /* A rule with no port would allow every port. */}}
    {{- if $policy.dnsPorts }}
    - ports:
        {{- range $policy.dnsPorts }}
        - port: {{ . }}
          protocol: UDP
        - port: {{ . }}
          protocol: TCP
        {{- end }}
      {{- with $policy.dnsTo }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
