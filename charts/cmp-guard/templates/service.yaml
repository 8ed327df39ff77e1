apiVersion: v1
kind: Service
metadata:
  {{- include "cmp-guard.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "cmp-guard.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: {{ .Values.service.port }}
      targetPort: webhook
      protocol: TCP
    - name: metrics
      port: {{ .Values.service.metricsPort }}
      targetPort: metrics
      protocol: TCP
