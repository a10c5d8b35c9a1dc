{{- if .Values.cluster.enabled }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "damson.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
spec:
  {{- include "damson.clientPod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      {{- include "damson.clientContainer" . | nindent 6 }}
      env:
        - { name: PGHOST, value: {{ .Release.Name | quote }} }
        - name: PGPASSWORD
          valueFrom: { secretKeyRef: { name: "{{ .Release.Name }}-superuser", key: password } }
      command:
        - psql
        - --username=damson
        - --set=ON_ERROR_STOP=1
        # Enough rows to reach every segment, and a join that moves them.
        - --command=CREATE TEMPORARY TABLE numbers AS SELECT n FROM generate_series(1, 50000) n DISTRIBUTED BY (n)
        - --command=DO 'BEGIN ASSERT (SELECT count(*) FROM numbers a JOIN numbers b ON a.n = b.n + 1) = 49999; END'
{{- end }}
