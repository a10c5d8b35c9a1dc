{{- if .Values.cluster.enabled }}
apiVersion: damsondb.io/v1
kind: DamsonCluster
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "damson.labels" (list . "cluster") | nindent 4 }}
  annotations:
    # Not spec.segments: if Helm owned that field, an upgrade would fight with `kubectl scale`.
    damsondb.io/requested-replicas: {{ .Values.cluster.segments | quote }}
spec:
  image: {{ include "damson.image" . }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  {{- with .Values.image.pullSecrets }}
  imagePullSecrets: {{ toJson . }}
  {{- end }}
  {{- with .Values.cluster.settings }}
  settings:
    {{- range $name, $value := . }}
    {{ $name | quote }}: {{ kindIs "string" $value | ternary $value (toJson $value) | toJson }}
    {{- end }}
  {{- end }}
  {{- omit .Values.cluster "enabled" "segments" "settings" | toYaml | nindent 2 }}
{{- if and .Values.cluster.mirrors (lt (int .Values.cluster.segments) 2) }}
{{- fail "cluster.mirrors needs cluster.segments of at least 2" }}
{{- end }}
{{- end }}
