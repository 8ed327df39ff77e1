apiVersion: v2
name: repo-server
description: An Argo CD repo-server whose plugin sidecar lacks volumes, mounts and a token, for cmp-guard to repair
version: 0.1.0
appVersion: v3.1.0
