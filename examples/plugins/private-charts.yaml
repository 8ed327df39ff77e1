# Renders a kustomization whose helmCharts come from a repository that wants a password.
# An Application uses it with "plugin: {name: private-charts}" in its source.
# Replace <repository-secret> with the name of the Secret with which that repository is registered in Argo CD.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cmp-private-charts
  namespace: argocd
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: private-charts
    spec:
      generate:
        command:
          - kustomize
          - build
          - --enable-helm
          - --helm-command=/home/argocd/cmp-server/config/helm-with-login.sh
      x-sidecar:
        env:
          - name: CHARTS_URL
            valueFrom:
              secretKeyRef:
                name: <repository-secret>
                key: url
          - name: CHARTS_USERNAME
            valueFrom:
              secretKeyRef:
                name: <repository-secret>
                key: username
          - name: CHARTS_PASSWORD
            valueFrom:
              secretKeyRef:
                name: <repository-secret>
                key: password
  helm-with-login.sh: |
    #!/bin/sh
    # kustomize pulls each chart by the URL of its repository, so helm never uses a login from "helm repo add".
    # The password goes only to the registered URL, whatever repository a kustomization names.
    repository=
    previous=
    for argument in "$@"; do
      if [ "$previous" = --repo ]; then repository=$argument; fi
      previous=$argument
    done
    if [ "$1" = pull ] && [ "${repository%/}" = "${CHARTS_URL%/}" ]; then
      exec helm "$@" --username "$CHARTS_USERNAME" --password "$CHARTS_PASSWORD"
    fi
    exec helm "$@"
