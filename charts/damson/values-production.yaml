# A start for production. Name your image, your bucket and the Secret that holds its keys:
#
#   kubectl create secret generic damson-s3 \
#     --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=... --from-literal=AWS_REGION=...
#   helm install warehouse charts/damson --values charts/damson/values-production.yaml \
#     --set image.repository=REGISTRY/damson --set cluster.backup.destination=s3://BUCKET/PREFIX

cluster:
  segments: 4
  mirrors: true
  backup:
    schedule: "0 2 * * *"
    destination: s3://damson-backups/warehouse
    keepFor: 30d
  envFrom:
    # Optional, since a workload identity in serviceAccountAnnotations does as well.
    - secretRef: { name: damson-s3, optional: true }
  coordinator:
    standby: true
    # Never on the leader's node. By default that is only preferred.
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: { matchLabels: { damsondb.io/role: coordinator } }
    storage:
      size: 100Gi
    resources:
      requests: { cpu: "4", memory: 16Gi }
      limits: { memory: 16Gi }
  segment:
    storage:
      size: 500Gi
    resources:
      requests: { cpu: "8", memory: 32Gi }
      limits: { cpu: "8", memory: 32Gi }

anser:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 1Gi }

operator:
  replicas: 2
