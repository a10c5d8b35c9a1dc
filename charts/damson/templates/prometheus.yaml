{{- define "damson.prometheusFiles" -}}
prometheus.yml: |
  global: { scrape_interval: 5s, evaluation_interval: 15s }
  rule_files: [alerts.yaml]
  scrape_configs:
    - job_name: damson
      # The headless Services list the pods, so Prometheus needs no Kubernetes rights.
      dns_sd_configs:
        - refresh_interval: 5s
          names:
            {{- range list "coordinator" "segment" "anser" }}
            - _metrics._tcp.{{ $.Release.Name }}-{{ . }}.{{ $.Release.Namespace }}.svc
            {{- end }}
      relabel_configs:
        - { source_labels: [__meta_dns_srv_record_target], regex: "([^.]+).*", target_label: pod }
        - { target_label: namespace, replacement: {{ .Release.Namespace | quote }} }
        - { target_label: damson_cluster, replacement: {{ .Release.Name | quote }} }
alerts.yaml: |
  {{- include "damson.alerts" . | nindent 2 }}
{{- end }}

{{- if .Values.monitoring.stack.enabled }}
{{- $part := list . "prometheus" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
data:
  {{- include "damson.prometheusFiles" . | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "damson.selector" $part | nindent 4 }}
  ports:
    - { name: http, port: 9090 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "damson.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "damson.selector" $part | nindent 8 }}
      annotations:
        checksum/config: {{ include "damson.prometheusFiles" . | sha256sum }}
    spec:
      automountServiceAccountToken: false
      {{- include "damson.podSecurity" 65534 | nindent 6 }}
      containers:
        - name: prometheus
          image: {{ .Values.monitoring.stack.prometheusImage | quote }}
          args:
            - --config.file=/etc/prometheus/prometheus.yml
            - --storage.tsdb.path=/prometheus
            - --storage.tsdb.retention.time=2d
          ports:
            - { name: http, containerPort: 9090 }
          readinessProbe:
            httpGet: { port: http, path: /-/ready }
            periodSeconds: 2
          resources:
            requests: { cpu: 20m, memory: 128Mi }
            limits: { memory: 512Mi }
          volumeMounts:
            - { name: config, mountPath: /etc/prometheus }
            - { name: data, mountPath: /prometheus }
          {{- include "damson.containerSecurity" . | nindent 10 }}
      volumes:
        - { name: config, configMap: { name: {{ .Release.Name }}-prometheus } }
        - { name: data, emptyDir: {} }
{{- end }}
