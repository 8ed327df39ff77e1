{{- $images := .Values.images | default dict }}
{{- if or .Values.config .Values.clientAuth.ca $images.ca -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cmp-guard.metadata" . | nindent 2 }}
data:
  {{- with .Values.config }}
  config.yaml: |
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $images.ca }}
  images-ca.crt: |
    {{- trim . | nindent 4 }}
  {{- end }}
  {{- with .Values.clientAuth.ca }}
  client-ca.crt: |
    {{- trim . | nindent 4 }}
  {{- end }}
{{- end }}
