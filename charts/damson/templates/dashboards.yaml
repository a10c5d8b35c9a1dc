{{- if or .Values.monitoring.dashboards.enabled .Values.monitoring.stack.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "damson.metadata" (list . "dashboards") | nindent 2 }}
    {{- if .Values.monitoring.dashboards.enabled }}
    {{- with .Values.monitoring.dashboards.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    {{- end }}
data:
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
