# Runs `cmp-guard fix -` on what Helm 4 renders: helm install ... --post-renderer cmp-guard
apiVersion: v1
type: postrenderer/v1
name: cmp-guard
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: node
      args: ['${HELM_PLUGIN_DIR}/post-render.mjs']
