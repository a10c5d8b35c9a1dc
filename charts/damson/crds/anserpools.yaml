# Generated from operator/api by `npm run generate:chart`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: anserpools.damsondb.io
spec:
  group: damsondb.io
  scope: Namespaced
  names:
    kind: AnserPool
    plural: anserpools
    singular: anserpool
    categories:
      - damson
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .spec.cluster
        - name: Desired
          type: integer
          jsonPath: .spec.replicas
        - name: Workers
          type: integer
          jsonPath: .status.readyReplicas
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
          description: Stateless workers that merge a cluster's runtime filters.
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
                cluster:
                  type: string
                  maxLength: 40
                  pattern: ^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$
                  description: The DamsonCluster that the workers serve. They use its image and certificates.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: a pool cannot move to another cluster
                replicas:
                  description: With no workers, the coordinator merges runtime filters.
                  type: integer
                  minimum: 0
                  maximum: 256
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
              required:
                - cluster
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
                replicas:
                  type: integer
                readyReplicas:
                  type: integer
              required:
                - observedGeneration
              default:
                observedGeneration: -1
