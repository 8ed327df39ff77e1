{{- if eq .Values.tls.source "cert-manager" }}
{{- $name := include "cmp-guard.name" . }}
{{- if not .Values.tls.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-root
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "cmp-guard.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-root
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "cmp-guard.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: cmp-guard CA
  secretName: {{ $name }}-root
  duration: {{ .Values.tls.caLifetime }}
  # With the same key, a leaf that is still in service stays trusted when the authority is renewed.
  privateKey:
    rotationPolicy: Never
  issuerRef:
    name: {{ $name }}-root
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "cmp-guard.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-root
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "cmp-guard.metadata" . | nindent 2 }}
spec:
  dnsNames: [{{ include "cmp-guard.host" . }}]
  secretName: {{ $name }}-tls
  duration: {{ .Values.tls.lifetime }}
  usages: [digital signature, key encipherment, server auth]
  privateKey:
    rotationPolicy: Always
  issuerRef:
    {{- .Values.tls.issuerRef | default (dict "name" $name) | toYaml | nindent 4 }}
{{- end }}
