{{- if .Values.operator.enabled }}
{{- $part := list . "operator" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  selector:
    matchLabels:
      {{- include "damson.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "damson.selector" $part | fromYaml) (.Values.operator.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.operator.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name }}-operator
      enableServiceLinks: false
      {{- include "damson.podSecurity" 1000 | nindent 6 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with pick .Values.operator "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "damson.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [operator, "--namespace={{ .Release.Namespace }}", --listen=0.0.0.0, --metrics-port=9187]
          ports:
            - { name: metrics, containerPort: 9187 }
          startupProbe:
            tcpSocket: { port: metrics }
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            tcpSocket: { port: metrics }
          livenessProbe:
            httpGet: { port: metrics, path: /metrics }
            timeoutSeconds: 10
          resources: {{ toJson .Values.operator.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- include "damson.containerSecurity" . | nindent 10 }}
{{- if gt (int .Values.operator.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "damson.selector" $part | nindent 6 }}
{{- end }}
{{- end }}
