{{- $repoServer := include "cmp-guard.match.repoServer" . }}
{{- $exempt := include "cmp-guard.match.exempt" . }}
{{- $workloads := dict "root" . "door" "mutate" "group" "apps" "resources" (list "deployments" "statefulsets" "daemonsets") -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "cmp-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- /* Workloads are sent even with mutation off: the repairs already made still have to be kept up to date. */}}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "workloads"
    "deniable" true
    "when" (printf "!(%s) &&\n%s" $exempt $repoServer)
  ) $workloads) | nindent 2 }}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "advisory-workloads"
    "when" (printf "(%s) &&\n%s" $exempt $repoServer)
  ) $workloads) | nindent 2 }}
  {{- /* The operator's workloads get their sidecars when a Pod is created. */}}
  {{- if or .Values.mutation.enabled (include "cmp-guard.sidecars" .) }}
  {{- include "cmp-guard.webhook" (dict
    "root" .
    "door" "mutate"
    "name" "pods"
    "group" ""
    "resources" (list "pods")
    "operations" (list "CREATE")
    "timeout" 3
    "when" $repoServer
  ) | nindent 2 }}
  {{- end }}
