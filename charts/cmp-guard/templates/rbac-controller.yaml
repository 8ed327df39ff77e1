{{- if include "cmp-guard.controller" . }}
{{- $name := include "cmp-guard.name" . }}
{{- $role := printf "%s-controller" $name }}
{{- $sidecars := include "cmp-guard.sidecars" . }}
{{- range $namespace := concat .Values.argocdNamespaces .Values.applicationNamespaces | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $role }}
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "cmp-guard.labels" $ | nindent 4 }}
rules:
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [watch]
  {{- if $sidecars }}
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [patch]
  {{- end }}
  {{- if has $namespace $.Values.argocdNamespaces }}
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [watch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [watch{{ if $sidecars }}, get, patch{{ end }}]
  {{- end }}
---
{{ include "cmp-guard.binding" (dict "root" $ "kind" "Role" "name" $role "namespace" $namespace) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-lease
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "cmp-guard.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
  # RBAC cannot limit a create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
{{ include "cmp-guard.binding" (dict "root" . "kind" "Role" "name" (printf "%s-lease" $name) "namespace" .Release.Namespace) }}
{{- end }}
