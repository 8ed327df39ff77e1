{{/*
The CEL that keeps unrelated writes away from the webhook. Under failurePolicy Fail, an expression that throws or runs
over its cost limit refuses the write. So each one guards every field, and searches any user's text at most once:
a second `contains` over both versions of a 1 MiB ConfigMap is already too much. The size() guards are for speed,
as the API server takes seconds over a loop of 30,000 items.
*/}}

{{- define "cmp-guard.match.pluginConfigMap" -}}
request.name != 'argocd-cm' && (request.name == 'argocd-cmp-cm' ||
  [object, oldObject].exists(o, o != null && has(o.data) && ('plugin.yaml' in o.data ||
    (size(o.data) <= 500 && o.data.exists(k, o.data[k].contains('ConfigManagementPlugin'))))))
{{- end }}

{{/* A workload or Pod that runs the repo-server or the plugin server, or that has repairs to keep up to date. */}}
{{- define "cmp-guard.match.repoServer" -}}
[object, oldObject].exists(o, o != null && (
  (has(o.metadata.annotations) && 'cmp-guard/repairs' in o.metadata.annotations) ||
  [has(o.spec.template) ? o.spec.template.spec : o.spec].exists(s, s.containers != null &&
    (s.containers + (has(s.initContainers) ? s.initContainers : [])).exists(c,
      (has(c.volumeMounts) && c.volumeMounts.exists(m, m.mountPath.startsWith('/home/argocd/cmp-server'))) ||
      [(has(c.command) ? c.command : []) + (has(c.args) ? c.args : [])].exists(words, size(words) <= 100 &&
        words.exists(w, w in ['argocd-repo-server', '/usr/local/bin/argocd-repo-server'] ||
          w.contains('argocd-cmp-server')))))))
{{- end }}

{{- define "cmp-guard.match.argocdServer" -}}
request.kind.kind == 'Deployment' && object.spec.template.spec.containers != null &&
  object.spec.template.spec.containers.exists(c,
    [(has(c.command) ? c.command : []) + (has(c.args) ? c.args : [])].exists(words, size(words) <= 100 &&
      words.exists(w, w in ['argocd-server', '/usr/local/bin/argocd-server'])))
{{- end }}

{{/* Never denied, so never held up either: the emergency bypass, and what the Argo CD operator owns. */}}
{{- define "cmp-guard.match.exempt" -}}
(has(object.metadata.annotations) && 'cmp-guard/ignore' in object.metadata.annotations &&
  object.metadata.annotations['cmp-guard/ignore'] == '*') ||
(has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(r, r.kind == 'ArgoCD'))
{{- end }}

{{/* An Application has no status subresource, so its controller's every heartbeat is an UPDATE. */}}
{{- define "cmp-guard.match.specChanged" -}}
has(object.spec) && (oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec)
{{- end }}

{{/* format() is CEL's only way to search free-form values, such as helm.valuesObject. */}}
{{- define "cmp-guard.match.usesPlugin" -}}
[object.spec.?template.?spec.orValue(object.spec)].exists(s,
  s.?source.?plugin.hasValue() || s.?sources.orValue([]).exists(source, has(source.plugin))) ||
'%s'.format([object.spec]).contains('<path:')
{{- end }}
