apiVersion: v1
kind: ConfigMap
metadata:
  name: vault-plugin
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: vault
    spec:
      generate:
        command: [argocd-vault-plugin, generate, ./]
