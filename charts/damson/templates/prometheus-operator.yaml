{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "damson.metadata" (list $ "pods") | nindent 2 }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      damsondb.io/cluster: {{ $.Release.Name | quote }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .interval }}
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_label_damsondb_io_cluster], targetLabel: damson_cluster }
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "damson.metadata" (list $ "alerts") | nindent 2 }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- include "damson.alerts" $ | nindent 2 }}
{{- end }}
{{- end }}
