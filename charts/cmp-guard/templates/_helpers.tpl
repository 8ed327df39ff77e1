{{/* Short enough for a suffix to fit in 63 characters. */}}
{{- define "cmp-guard.name" -}}
{{- ternary .Release.Name (printf "%s-cmp-guard" .Release.Name) (contains "cmp-guard" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "cmp-guard.host" -}}
{{ include "cmp-guard.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "cmp-guard.image" -}}
{{- $repository := required "image.repository is required: no image is published, so build the Dockerfile, push it, and set image.repository to its name" .Values.image.repository -}}
{{- if .Values.image.digest -}}
{{ $repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{/* These two give "true" or nothing. `helm upgrade --reuse-values` from a release without their values leaves those out. */}}
{{- define "cmp-guard.sidecars" -}}
{{- if (.Values.sidecars | default dict).enabled }}true{{ end -}}
{{- end }}

{{- define "cmp-guard.controller" -}}
{{- if or (.Values.controller | default dict).enabled (include "cmp-guard.sidecars" .) }}true{{ end -}}
{{- end }}

{{/* Any replica may come to lead, so each asks for the controller's memory. */}}
{{- define "cmp-guard.resources" -}}
{{- $resources := deepCopy (.Values.resources | default dict) }}
{{- if and (include "cmp-guard.controller" .) (eq (toString ($resources.requests | default dict).memory) "128Mi") }}
{{- $_ := set $resources.requests "memory" ((.Values.controller | default dict).memoryRequest | default "256Mi") }}
{{- end }}
{{- toYaml $resources }}
{{- end }}

{{- define "cmp-guard.selector" -}}
app.kubernetes.io/name: cmp-guard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cmp-guard.labels" -}}
{{ include "cmp-guard.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* The metadata of an object that has the release's name, in the release's namespace. */}}
{{- define "cmp-guard.metadata" -}}
name: {{ include "cmp-guard.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "cmp-guard.labels" . | nindent 2 }}
{{- end }}

{{- define "cmp-guard.containerSecurityContext" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

{{/* What the webhook's Pods and the test Pod have in common. */}}
{{- define "cmp-guard.podSettings" -}}
# A Service named cmp-guard would otherwise set CMP_GUARD_PORT to a URL.
enableServiceLinks: false
automountServiceAccountToken: true
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with index $.Values $field }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{/* Binds a Role or ClusterRole to the webhook's ServiceAccount. Takes root, kind, name and, for a Role, namespace. */}}
{{- define "cmp-guard.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "cmp-guard.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "cmp-guard.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
