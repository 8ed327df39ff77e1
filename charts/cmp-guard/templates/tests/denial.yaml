{{- /* `helm test`: a dry run of a broken plugin. Its right to that one ConfigMap name lasts only as long as the test. */}}
{{- $name := printf "%s-test" (include "cmp-guard.name" .) }}
{{- $target := first .Values.argocdNamespaces -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: '-1'
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $target | quote }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: '-1'
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [cmp-guard-verify]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ $target | quote }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: '-1'
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  serviceAccountName: {{ $name }}
  restartPolicy: Never
  {{- include "cmp-guard.podSettings" . | nindent 2 }}
  containers:
    - name: verify
      image: {{ include "cmp-guard.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - verify
        - --in-cluster
        - --namespace={{ $target }}
        - --mode={{ .Values.mode }}
      resources:
        {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        {{- include "cmp-guard.containerSecurityContext" . | nindent 8 }}
