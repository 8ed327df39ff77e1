{{- $name := include "cmp-guard.name" . }}
{{- $tls := .Values.tls }}
{{- /* `helm upgrade --reuse-values` from a release without these values leaves them out. */}}
{{- $images := .Values.images | default dict }}
{{- $hasConfigMap := or .Values.config .Values.clientAuth.ca $images.ca }}
{{- $hasTlsFiles := ne $tls.source "self" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "cmp-guard.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "cmp-guard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "cmp-guard.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ list .Values.config .Values.clientAuth.ca | toJson | sha256sum | quote }}
        {{- with $images.ca }}
        checksum/images-ca: {{ sha256sum . | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "cmp-guard.podSettings" . | nindent 6 }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "cmp-guard.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      terminationGracePeriodSeconds: {{ trimSuffix "s" .Values.shutdownDelay | atoi | add 25 }}
      containers:
        - name: cmp-guard
          image: {{ include "cmp-guard.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --in-cluster
            - --port={{ .Values.ports.webhook }}
            - --metrics-port={{ .Values.ports.metrics }}
            - --shutdown-delay={{ .Values.shutdownDelay }}
            - --log-level={{ .Values.logLevel }}
            - --mode={{ .Values.mode }}
            - --mutate={{ .Values.mutation.enabled }}
            - --mutate-token={{ .Values.mutation.token }}
            - --read-secrets={{ .Values.readSecrets }}
            - --namespaces={{ join "," .Values.argocdNamespaces }}
            {{- with .Values.applicationNamespaces }}
            - --application-namespaces={{ join "," . }}
            {{- end }}
            {{- if include "cmp-guard.controller" . }}
            - --controller=true
            - --sidecars={{ include "cmp-guard.sidecars" . | default "false" }}
            - --lease={{ $name }}
            {{- with (.Values.controller | default dict).auditInterval }}
            - --audit-interval={{ . }}
            {{- end }}
            {{- end }}
            {{- if .Values.config }}
            - --config=/etc/cmp-guard/config/config.yaml
            {{- end }}
            {{- with $images.registries }}
            - {{ join "," . | printf "--image-registries=%s" | quote }}
            - --cache-dir=/var/cache/cmp-guard
            {{- end }}
            {{- if $images.pullSecret }}
            - --image-pull-secret-file=/etc/cmp-guard/pull-secret/.dockerconfigjson
            {{- end }}
            {{- range $host, $url := $images.mirrors }}
            - {{ printf "--registry-mirror=%s=%s" $host $url | quote }}
            {{- end }}
            {{- if .Values.clientAuth.ca }}
            - --client-ca-file=/etc/cmp-guard/config/client-ca.crt
            {{- end }}
            {{- with .Values.clientAuth.names }}
            - {{ join "," . | printf "--client-names=%s" | quote }}
            {{- end }}
            - --tls-check-interval={{ $tls.checkInterval }}
            {{- if $hasTlsFiles }}
            - --tls-cert-file=/etc/cmp-guard/tls/tls.crt
            - --tls-key-file=/etc/cmp-guard/tls/tls.key
            {{- else }}
            - --tls-secret={{ $name }}-ca
            - --tls-names={{ include "cmp-guard.host" . }}
            - --tls-lifetime={{ $tls.lifetime }}
            - --tls-ca-lifetime={{ $tls.caLifetime }}
            {{- end }}
            {{- if eq $tls.source "secret" }}
            - --tls-ca-file=/etc/cmp-guard/tls/ca.crt
            {{- end }}
            {{- if ne $tls.source "cert-manager" }}
            - --webhook-configuration={{ $name }}
            {{- end }}
          env:
            - name: CMP_GUARD_HOST
              value: '::'
            {{- if $images.ca }}
            - name: NODE_EXTRA_CA_CERTS
              value: /etc/cmp-guard/config/images-ca.crt
            {{- end }}
            {{- with $images.proxy }}
            - name: HTTPS_PROXY
              value: {{ quote . }}
            - name: NO_PROXY
              value: {{ prepend ($images.noProxy | default list) "$(KUBERNETES_SERVICE_HOST)" | join "," | quote }}
            {{- end }}
          ports:
            - name: webhook
              containerPort: {{ .Values.ports.webhook }}
              protocol: TCP
            - name: metrics
              containerPort: {{ .Values.ports.metrics }}
              protocol: TCP
          # The plain port answers before there is a certificate, so an absent API server causes no restart.
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- include "cmp-guard.resources" . | nindent 12 }}
          securityContext:
            {{- include "cmp-guard.containerSecurityContext" . | nindent 12 }}
      {{- if or $hasConfigMap $hasTlsFiles $images.registries }}
          volumeMounts:
            {{- if $hasConfigMap }}
            - name: config
              mountPath: /etc/cmp-guard/config
              readOnly: true
            {{- end }}
            {{- if $hasTlsFiles }}
            - name: tls
              mountPath: /etc/cmp-guard/tls
              readOnly: true
            {{- end }}
            {{- if $images.registries }}
            - name: image-cache
              mountPath: /var/cache/cmp-guard
            {{- end }}
            {{- if $images.pullSecret }}
            - name: pull-secret
              mountPath: /etc/cmp-guard/pull-secret
              readOnly: true
            {{- end }}
      volumes:
        {{- if $images.registries }}
        - name: image-cache
          emptyDir: {}
        {{- end }}
        {{- with $images.pullSecret }}
        # A Secret that is missing must not keep the webhook from starting.
        - name: pull-secret
          secret:
            secretName: {{ quote . }}
            optional: true
        {{- end }}
        {{- if $hasConfigMap }}
        - name: config
          configMap:
            name: {{ $name }}
        {{- end }}
        {{- if $hasTlsFiles }}
        - name: tls
          secret:
            secretName: {{ $tls.existingSecret | default (printf "%s-tls" $name) }}
        {{- end }}
      {{- end }}
