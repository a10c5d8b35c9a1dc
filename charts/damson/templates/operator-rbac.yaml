{{- if .Values.operator.enabled }}
{{- $part := list . "operator" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
---
# Nothing outside the namespace. Server-side apply needs both create and patch.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
rules:
  - apiGroups: [damsondb.io]
    resources: [damsonclusters, anserpools]
    verbs: [get, list, watch, patch]
  - apiGroups: [damsondb.io]
    resources: [damsonclusters/status, anserpools/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [configmaps, services, serviceaccounts]
    verbs: [list, watch, create, patch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list, watch, create, patch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [damson-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-operator }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}-operator, namespace: {{ .Release.Namespace | quote }} }
{{- end }}
