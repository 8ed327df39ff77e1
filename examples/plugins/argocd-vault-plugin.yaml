# Fills in placeholders from Vault. It logs in as the repo-server's ServiceAccount.
# An Application uses it with "plugin: {name: argocd-vault-plugin}" in its source.
# Replace <sha256-amd64> with the sha256 of https://github.com/argoproj-labs/argocd-vault-plugin/releases/download/v1.18.1/argocd-vault-plugin_1.18.1_linux_amd64, if you have amd64 nodes.
# Replace <sha256-arm64> with the sha256 of https://github.com/argoproj-labs/argocd-vault-plugin/releases/download/v1.18.1/argocd-vault-plugin_1.18.1_linux_arm64, if you have arm64 nodes.
# Replace <vault-address> with Vault's URL, such as https://vault.example.com:8200.
# Replace <vault-role> with the role of Vault's Kubernetes auth method for that ServiceAccount.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cmp-argocd-vault-plugin
  namespace: argocd
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: argocd-vault-plugin
    spec:
      generate:
        command:
          - argocd-vault-plugin
          - generate
          - '.'
      x-sidecar:
        tools:
          - name: argocd-vault-plugin
            url: https://github.com/argoproj-labs/argocd-vault-plugin/releases/download/v1.18.1/argocd-vault-plugin_1.18.1_linux_{arch}
            sha256:
              amd64: <sha256-amd64>
              arm64: <sha256-arm64>
        env:
          - name: AVP_TYPE
            value: vault
          - name: AVP_AUTH_TYPE
            value: k8s
          - name: AVP_K8S_ROLE
            value: <vault-role>
          - name: VAULT_ADDR
            value: <vault-address>
