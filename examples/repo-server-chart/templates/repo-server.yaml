{{- $image := printf "quay.io/argoproj/argocd:%s" .Chart.AppVersion -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argocd-repo-server
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: argocd-repo-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: argocd-repo-server
    spec:
      serviceAccountName: argocd-repo-server
      automountServiceAccountToken: false
      initContainers:
        - name: copyutil
          image: {{ $image }}
          command: [cp, /usr/local/bin/argocd, /var/run/argocd/argocd-cmp-server]
          volumeMounts:
            - { name: var-files, mountPath: /var/run/argocd }
        - name: download-tools
          image: curlimages/curl:8.11.1
          command: [sh, -ec]
          args:
            - |
              curl -fsSL -o /custom-tools/argocd-vault-plugin \
                https://github.com/argoproj-labs/argocd-vault-plugin/releases/download/v1.18.1/argocd-vault-plugin_1.18.1_linux_amd64
              chmod +x /custom-tools/argocd-vault-plugin
          volumeMounts:
            - { name: custom-tools, mountPath: /custom-tools }
      containers:
        - name: repo-server
          image: {{ $image }}
          args: [/usr/local/bin/argocd-repo-server]
          volumeMounts:
            - { name: plugins, mountPath: /home/argocd/cmp-server/plugins }
        # It lacks the mounts of the server binary, the socket directory and the tool, and the token for Vault's login.
        - name: vault
          image: {{ $image }}
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - { name: AVP_TYPE, value: vault }
            - { name: AVP_AUTH_TYPE, value: k8s }
            - { name: AVP_K8S_ROLE, value: argocd }
            - { name: VAULT_ADDR, value: 'https://vault.vault.svc:8200' }
          volumeMounts:
            - { name: vault-plugin, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml }
            - { name: cmp-tmp, mountPath: /tmp }
      # vault-plugin and cmp-tmp are mounted but not declared, for which Kubernetes alone would refuse the Deployment.
      volumes:
        - { name: var-files, emptyDir: {} }
        - { name: plugins, emptyDir: {} }
        - { name: custom-tools, emptyDir: {} }
