{{- if and .Values.cluster.enabled .Values.anser.enabled }}
apiVersion: damsondb.io/v1
kind: AnserPool
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "damson.labels" (list . "anser") | nindent 4 }}
  annotations:
    damsondb.io/requested-replicas: {{ .Values.anser.replicas | quote }}
spec:
  {{- omit .Values.anser "enabled" "replicas" | merge (dict "cluster" .Release.Name) | toYaml | nindent 2 }}
{{- end }}
