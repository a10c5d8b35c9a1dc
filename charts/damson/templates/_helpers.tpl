{{- define "damson.image" -}}
{{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
{{- end }}

{{/* Takes the context and the name of a part, such as "operator". */}}
{{- define "damson.selector" -}}
app.kubernetes.io/name: damson-{{ index . 1 }}
app.kubernetes.io/instance: {{ (index . 0).Release.Name | quote }}
{{- end }}

{{- define "damson.labels" -}}
{{- $root := index . 0 -}}
{{ include "damson.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version }}
{{- end }}

{{- define "damson.metadata" -}}
name: {{ printf "%s-%s" (index . 0).Release.Name (index . 1) | quote }}
namespace: {{ (index . 0).Release.Namespace | quote }}
labels:
  {{- include "damson.labels" . | nindent 2 }}
{{- end }}

{{/* The restricted Pod Security profile, for the given user id. */}}
{{- define "damson.podSecurity" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "damson.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* The alert rules, narrowed to this release's cluster so that two releases do not both fire. */}}
{{- define "damson.alerts" -}}
{{- $mine := printf "namespace=%q, damson_cluster=%q" .Release.Namespace .Release.Name -}}
{{ .Files.Get "alerts.yaml" | replace "damson_cluster!=\"\"" $mine }}
{{- end }}

{{/* For the small pods that only connect to the cluster. They run where the operator may. */}}
{{- define "damson.clientPod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{ include "damson.podSecurity" 1000 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with pick .Values.operator "nodeSelector" "tolerations" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "damson.clientContainer" -}}
image: {{ include "damson.image" . }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: { requests: { cpu: 1m, memory: 8Mi }, limits: { memory: 64Mi } }
{{ include "damson.containerSecurity" . }}
{{- end }}
