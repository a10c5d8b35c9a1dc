# The defaults fit a laptop. See values-production.yaml for a start on a real deployment.

# One image runs every role. `npm run image` builds this one and loads it into the local cluster.
image:
  repository: damson
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The DamsonCluster, which is named after the release. Every field of its spec may be given here:
# see `kubectl explain damsoncluster.spec`.
cluster:
  enabled: true
  # A new value resizes the cluster. An unchanged one leaves the result of `kubectl scale` alone.
  segments: 3
  mirrors: false
  # Defaults for PostgreSQL's and Damson's settings, such as `statement_timeout: 10min`.
  settings: {}
  coordinator:
    # A second coordinator, which has every commit and takes over by itself.
    standby: false
    storage:
      size: 10Gi
    resources:
      requests: { cpu: 100m, memory: 256Mi }
      limits: { memory: 2Gi }
  segment:
    storage:
      size: 10Gi
    resources:
      requests: { cpu: 100m, memory: 256Mi }
      limits: { memory: 2Gi }
  # backup: { schedule: "0 2 * * *", destination: s3://bucket/prefix }
  # restore: { source: s3://bucket/prefix }

# The AnserPool of the same name, whose workers merge runtime filters. Every field of its spec may be given here.
anser:
  enabled: true
  replicas: 1
  resources:
    requests: { cpu: 20m, memory: 96Mi }
    limits: { memory: 512Mi }

# It runs the clusters of the release's namespace. All operators in a namespace elect one leader.
operator:
  enabled: true
  replicas: 1
  resources:
    requests: { cpu: 20m, memory: 128Mi }
    limits: { memory: 512Mi }

monitoring:
  # ConfigMaps with the labels that the dashboard sidecar of Grafana's own chart looks for.
  dashboards:
    enabled: true
    labels: { grafana_dashboard: "1" }
  # These two need the Prometheus operator's CRDs.
  podMonitor:
    enabled: false
    labels: {}
    interval: 15s
  prometheusRule:
    enabled: false
    labels: {}
  # A small Prometheus and Grafana of this release's own, with no login and no volumes: for a look, not for keeps.
  stack:
    enabled: false
    prometheusImage: prom/prometheus:v3.5.0
    grafanaImage: grafana/grafana:12.1.0
