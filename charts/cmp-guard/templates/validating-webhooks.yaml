{{- $plugin := include "cmp-guard.match.pluginConfigMap" . }}
{{- $repoServer := include "cmp-guard.match.repoServer" . }}
{{- $argocdServer := include "cmp-guard.match.argocdServer" . }}
{{- $exempt := include "cmp-guard.match.exempt" . }}
{{- $specChanged := include "cmp-guard.match.specChanged" . }}
{{- $configMaps := dict "root" . "door" "validate" "group" "" "resources" (list "configmaps") }}
{{- $workloads := dict "root" . "door" "validate" "group" "apps" "resources" (list "deployments" "statefulsets" "daemonsets") }}
{{- $argo := dict "root" . "door" "validate" "group" "argoproj.io" "timeout" 2 -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "cmp-guard.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "plugins"
    "deniable" true
    "when" (printf "!(%s) &&\n(%s)" $exempt $plugin)
  ) $configMaps) | nindent 2 }}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "workloads"
    "deniable" true
    "when" (printf "!(%s) &&\n%s" $exempt $repoServer)
  ) $workloads) | nindent 2 }}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "advisory-configmaps"
    "when" (printf "request.name == 'argocd-cm' ||\n((%s) &&\n(%s))" $exempt $plugin)
  ) $configMaps) | nindent 2 }}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "deletions"
    "operations" (list "DELETE")
    "timeout" 2
    "when" $plugin
  ) $configMaps) | nindent 2 }}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "advisory-workloads"
    "when" (printf "%s\n? (%s)\n: (%s)" $repoServer $exempt $argocdServer)
  ) $workloads) | nindent 2 }}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "applications"
    "resources" (list "applications" "applicationsets")
    "namespaces" (concat .Values.argocdNamespaces .Values.applicationNamespaces | uniq)
    "when" (printf "%s &&\n(%s)" $specChanged (include "cmp-guard.match.usesPlugin" .))
  ) $argo) | nindent 2 }}
  {{- include "cmp-guard.webhook" (merge (dict
    "name" "operator"
    "resources" (list "argocds")
    "when" $specChanged
  ) $argo) | nindent 2 }}
