# Renders a kustomization that has helmCharts.
# An Application uses it with "plugin: {name: kustomize-helm}" in its source.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cmp-kustomize-helm
  namespace: argocd
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: kustomize-helm
    spec:
      generate:
        command:
          - kustomize
          - build
          - --enable-helm
      x-sidecar: {}
