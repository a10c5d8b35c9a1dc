{{- define "damson.prometheusFiles" -}}
prometheus.yml: |
  global: { scrape_interval: 5s, evaluation_interval: 15s }
  rule_files: [alerts.yaml]
  scrape_configs:
    - job_name: damson
      kubernetes_sd_configs:
        - role: pod
          namespaces: { names: [{{ .Release.Namespace | quote }}] }
          selectors: [{ role: pod, label: "damsondb.io/cluster={{ .Release.Name }}" }]
      relabel_configs:
        - { source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep }
        - { source_labels: [__meta_kubernetes_namespace], target_label: namespace }
        - { source_labels: [__meta_kubernetes_pod_name], target_label: pod }
        - { source_labels: [__meta_kubernetes_pod_label_damsondb_io_cluster], target_label: damson_cluster }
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
kind: ServiceAccount
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [pods], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-prometheus }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}-prometheus, namespace: {{ .Release.Namespace | quote }} }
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
      serviceAccountName: {{ .Release.Name }}-prometheus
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
