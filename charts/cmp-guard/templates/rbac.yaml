{{- $name := include "cmp-guard.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "cmp-guard.metadata" . | nindent 2 }}
automountServiceAccountToken: false

{{- range $namespace := concat .Values.argocdNamespaces .Values.applicationNamespaces | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "cmp-guard.labels" $ | nindent 4 }}
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [list]
  {{- if has $namespace $.Values.argocdNamespaces }}
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [authorization.k8s.io]
    resources: [localsubjectaccessreviews]
    verbs: [create]
  {{- if $.Values.readSecrets }}
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]
  {{- end }}
  {{- else if $.Values.nameTenantApplications }}
  - apiGroups: [authorization.k8s.io]
    resources: [localsubjectaccessreviews]
    verbs: [create]
  {{- end }}
---
{{ include "cmp-guard.binding" (dict "root" $ "kind" "Role" "name" $name "namespace" $namespace) }}
{{- end }}

{{- if eq .Values.tls.source "self" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "cmp-guard.labels" . | nindent 4 }}
rules:
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [{{ $name }}-ca]
    verbs: [get, update]
  # RBAC cannot limit a create to one name, which is why cmp-guard has a namespace of its own.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [create]
---
{{ include "cmp-guard.binding" (dict "root" . "kind" "Role" "name" (printf "%s-ca" $name) "namespace" .Release.Namespace) }}
{{- end }}

{{- if ne .Values.tls.source "cert-manager" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "cmp-guard.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
---
{{ include "cmp-guard.binding" (dict "root" . "kind" "ClusterRole" "name" $name) }}
{{- end }}
