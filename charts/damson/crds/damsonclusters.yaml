# Generated from operator/api by `npm run generate:chart`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: damsonclusters.damsondb.io
spec:
  group: damsondb.io
  scope: Namespaced
  names:
    kind: DamsonCluster
    plural: damsonclusters
    singular: damsoncluster
    categories:
      - damson
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.segments
          statusReplicasPath: .status.segments
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Desired
          type: integer
          jsonPath: .spec.segments
        - name: Segments
          type: integer
          jsonPath: .status.segments
        - name: Rebalance
          type: string
          jsonPath: .status.rebalance.progress
        - name: Mirrors
          type: boolean
          jsonPath: .spec.mirrors
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: "A Damson warehouse: one coordinator and its segments."
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')
              message: the name must start with a letter and have at most 40 lower-case letters, digits and hyphens
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                segments:
                  description: The number of segments. Changing it resizes the cluster while it serves queries.
                  type: integer
                  minimum: 1
                  maximum: 256
                mirrors:
                  default: false
                  description: Keep a second copy of every stripe on another segment.
                  type: boolean
                image:
                  type: string
                  minLength: 1
                  description: The image of every role.
                imagePullPolicy:
                  default: IfNotPresent
                  type: string
                  enum:
                    - Always
                    - IfNotPresent
                    - Never
                imagePullSecrets:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                    required:
                      - name
                settings:
                  description: Defaults for PostgreSQL's and Damson's settings, by name.
                  type: object
                  additionalProperties:
                    type: string
                logLevel:
                  default: info
                  type: string
                  enum:
                    - debug
                    - info
                    - warn
                    - error
                coordinator:
                  default: {}
                  type: object
                  properties:
                    resources:
                      description: CPU and memory of each pod. The engine sizes its threads and memory from the limits.
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
                    affinity:
                      description: By default, pods of one role prefer different nodes.
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                    topologySpreadConstraints:
                      type: array
                      items:
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                    priorityClassName:
                      type: string
                    podAnnotations:
                      type: object
                      additionalProperties:
                        type: string
                    podLabels:
                      type: object
                      additionalProperties:
                        type: string
                    storage:
                      default: {}
                      type: object
                      properties:
                        size:
                          default: 10Gi
                          description: The size of each pod's volume, in Mi, Gi or Ti. Volumes grow if their class allows it, and never shrink.
                          type: string
                          pattern: ^[1-9][0-9]*(Mi|Gi|Ti)$
                        storageClassName:
                          description: The class of volumes made from now on.
                          type: string
                    standby:
                      default: false
                      description: Run a second coordinator, which has every commit and takes over by itself.
                      type: boolean
                segment:
                  default: {}
                  type: object
                  properties:
                    resources:
                      description: CPU and memory of each pod. The engine sizes its threads and memory from the limits.
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
                    affinity:
                      description: By default, pods of one role prefer different nodes.
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                    topologySpreadConstraints:
                      type: array
                      items:
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                    priorityClassName:
                      type: string
                    podAnnotations:
                      type: object
                      additionalProperties:
                        type: string
                    podLabels:
                      type: object
                      additionalProperties:
                        type: string
                    storage:
                      default: {}
                      type: object
                      properties:
                        size:
                          default: 10Gi
                          description: The size of each pod's volume, in Mi, Gi or Ti. Volumes grow if their class allows it, and never shrink.
                          type: string
                          pattern: ^[1-9][0-9]*(Mi|Gi|Ti)$
                        storageClassName:
                          description: The class of volumes made from now on.
                          type: string
                env:
                  description: Added to the coordinator and the segments.
                  type: array
                  items:
                    type: object
                    properties: {}
                    x-kubernetes-preserve-unknown-fields: true
                envFrom:
                  description: Secrets and ConfigMaps, such as S3 keys.
                  type: array
                  items:
                    type: object
                    properties: {}
                    x-kubernetes-preserve-unknown-fields: true
                extraVolumes:
                  description: Added to the coordinator and the segments.
                  type: array
                  items:
                    type: object
                    properties: {}
                    x-kubernetes-preserve-unknown-fields: true
                extraVolumeMounts:
                  type: array
                  items:
                    type: object
                    properties: {}
                    x-kubernetes-preserve-unknown-fields: true
                serviceAccountAnnotations:
                  description: For a cloud's workload identity.
                  type: object
                  additionalProperties:
                    type: string
                service:
                  description: The Service that clients connect to.
                  default: {}
                  type: object
                  properties:
                    type:
                      default: ClusterIP
                      type: string
                      enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                    annotations:
                      type: object
                      additionalProperties:
                        type: string
                networkPolicy:
                  default: {}
                  type: object
                  properties:
                    enabled:
                      default: true
                      type: boolean
                    clients:
                      description: Who may reach the SQL port. By default, anyone.
                      type: array
                      items:
                        type: object
                        properties: {}
                        x-kubernetes-preserve-unknown-fields: true
                tls:
                  description: The operator issues and renews each certificate that is not given here.
                  default: {}
                  type: object
                  properties:
                    peerSecretName:
                      description: A Secret with ca.crt, tls.crt and tls.key for the name damson-peer, as both server and client.
                      type: string
                    serverSecretName:
                      description: A Secret with the tls.crt and tls.key that SQL clients see.
                      type: string
                    extraHostNames:
                      description: More names for the certificate that SQL clients see.
                      type: array
                      items:
                        type: string
                logins:
                  description: Who may log in, from where and how. By default, every role with its password.
                  type: object
                  properties:
                    rules:
                      description: Lines of pg_hba.conf. A change restarts no pod.
                      minItems: 1
                      type: array
                      items:
                        type: string
                    secretName:
                      description: A Secret with a pg_hba.conf, for rules that hold a password.
                      type: string
                    clientCaSecretName:
                      description: A Secret with the ca.crt that signs clients' certificates.
                      type: string
                  x-kubernetes-validations:
                    - rule: has(self.rules) != has(self.secretName)
                      message: give either rules or secretName
                backup:
                  type: object
                  properties:
                    schedule:
                      type: string
                      minLength: 1
                      description: When to back up, in cron syntax and UTC.
                    destination:
                      type: string
                      pattern: ^(\/|s3:\/\/).
                      description: An s3:// URL, or a folder on one of extraVolumes.
                    keep:
                      description: Remove all but the latest so many backups.
                      type: integer
                      minimum: 1
                      maximum: 1000000
                    keepFor:
                      description: Remove backups older than this, such as 30d. With keep, only those that are past both.
                      type: string
                      pattern: ^[1-9][0-9]*[hdw]$
                  required:
                    - schedule
                    - destination
                restore:
                  description: Fills a new cluster from a backup. A cluster that has served ignores it.
                  type: object
                  properties:
                    source:
                      type: string
                      pattern: ^(\/|s3:\/\/).
                      description: The destination of another cluster's backups.
                    backup:
                      description: The name of one of them. By default, the latest.
                      type: string
                  required:
                    - source
              required:
                - image
              x-kubernetes-validations:
                - rule: "!self.mirrors || !has(self.segments) || self.segments >= 2"
                  message: mirrors need at least 2 segments
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status describes; -1 until the operator has seen one.
                selector:
                  description: Selects the pods that scaling adds and removes, for autoscalers.
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                segments:
                  description: The number of segments on which the data has settled.
                  type: integer
                readySegments:
                  description: The number of segment pods that are ready.
                  type: integer
                coordinators:
                  description: Present with a standby.
                  type: object
                  properties:
                    leader:
                      type: string
                      description: The pod that serves clients.
                    term:
                      type: integer
                      description: Grows by one with each takeover.
                    standbyReady:
                      type: boolean
                      description: Whether the other pod has every acknowledged commit, and may take over.
                    standbyLagBytes:
                      description: The WAL that the other pod has yet to flush, while it follows.
                      type: integer
                  required:
                    - leader
                    - term
                    - standbyReady
                rebalance:
                  description: Present while a resize runs.
                  type: object
                  properties:
                    targetSegments:
                      type: integer
                    tablesDone:
                      type: integer
                    tablesTotal:
                      type: integer
                    progress:
                      type: string
                    blockedBy:
                      description: The transaction that a table's last step waits for.
                      type: string
                  required:
                    - targetSegments
                    - tablesDone
                    - tablesTotal
                    - progress
              required:
                - observedGeneration
              default:
                observedGeneration: -1
