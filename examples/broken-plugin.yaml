# Kubernetes accepts this, but the plugin can never render: `generate` is given no path.
apiVersion: v1
kind: ConfigMap
metadata:
  name: broken-plugin
  namespace: argocd
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: vault
    spec:
      generate:
        command: [argocd-vault-plugin, generate]
