# Renders a helmfile, with the helm of the repo-server.
# An Application uses it with "plugin: {name: helmfile}" in its source.
# Replace <sha256-amd64> with the sha256 of https://github.com/helmfile/helmfile/releases/download/v1.5.2/helmfile_1.5.2_linux_amd64.tar.gz, if you have amd64 nodes.
# Replace <sha256-arm64> with the sha256 of https://github.com/helmfile/helmfile/releases/download/v1.5.2/helmfile_1.5.2_linux_arm64.tar.gz, if you have arm64 nodes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cmp-helmfile
  namespace: argocd
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: helmfile
    spec:
      generate:
        command:
          - helmfile
          - --quiet
          - template
          - --include-crds
      x-sidecar:
        tools:
          - name: helmfile
            url: https://github.com/helmfile/helmfile/releases/download/v1.5.2/helmfile_1.5.2_linux_{arch}.tar.gz
            path: helmfile
            sha256:
              amd64: <sha256-amd64>
              arm64: <sha256-arm64>
