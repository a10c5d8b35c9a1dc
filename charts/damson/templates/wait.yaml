{{- /* Helm 3's --wait knows nothing of custom resources, but waits for this. A hook would block without --wait too. */}}
{{- if and .Values.cluster.enabled (semverCompare "<4.0.0-0" .Capabilities.HelmVersion.Version) }}
{{- $part := list . "wait" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "damson.metadata" $part | nindent 2 }}
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "damson.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "damson.selector" $part | nindent 8 }}
    spec:
      {{- include "damson.clientPod" . | nindent 6 }}
      terminationGracePeriodSeconds: 0
      containers:
        - name: wait
          {{- include "damson.clientContainer" . | nindent 10 }}
          command: [sleep, infinity]
          startupProbe:
            exec: { command: [pg_isready, --username=damson, "--host={{ .Release.Name }}"] }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 1000000
{{- end }}
