{{- if .Values.monitoring.stack.enabled }}
{{- $part := list . "grafana" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
data:
  datasources.yaml: |
    apiVersion: 1
    datasources:
      - name: Prometheus
        type: prometheus
        access: proxy
        url: http://{{ .Release.Name }}-prometheus:9090
        isDefault: true
        jsonData: { timeInterval: 5s }
  dashboards.yaml: |
    apiVersion: 1
    providers:
      - { name: damson, type: file, options: { path: /etc/damson/dashboards } }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "damson.selector" $part | nindent 4 }}
  ports:
    - { name: http, port: 3000 }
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
    spec:
      automountServiceAccountToken: false
      {{- include "damson.podSecurity" 472 | nindent 6 }}
      containers:
        - name: grafana
          image: {{ .Values.monitoring.stack.grafanaImage | quote }}
          env:
            - { name: GF_AUTH_ANONYMOUS_ENABLED, value: "true" }
            - { name: GF_AUTH_DISABLE_LOGIN_FORM, value: "true" }
            - { name: GF_AUTH_BASIC_ENABLED, value: "false" }
            - { name: GF_ANALYTICS_REPORTING_ENABLED, value: "false" }
            - { name: GF_PLUGINS_PREINSTALL_DISABLED, value: "true" }
            - { name: GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH, value: /etc/damson/dashboards/damson-overview.json }
          ports:
            - { name: http, containerPort: 3000 }
          readinessProbe:
            httpGet: { port: http, path: /api/health }
            periodSeconds: 2
          resources:
            requests: { cpu: 20m, memory: 128Mi }
            limits: { memory: 512Mi }
          volumeMounts:
            - { name: config, mountPath: /etc/grafana/provisioning/datasources/damson.yaml, subPath: datasources.yaml }
            - { name: config, mountPath: /etc/grafana/provisioning/dashboards/damson.yaml, subPath: dashboards.yaml }
            - { name: dashboards, mountPath: /etc/damson/dashboards }
            - { name: data, mountPath: /var/lib/grafana }
            - { name: tmp, mountPath: /tmp }
          {{- include "damson.containerSecurity" . | nindent 10 }}
      volumes:
        - { name: config, configMap: { name: {{ .Release.Name }}-grafana } }
        - { name: dashboards, configMap: { name: {{ .Release.Name }}-dashboards } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
{{- end }}
