# Makes or upgrades the tables and the sidecars' rights. Sidecars cannot start until it has run.
apiVersion: batch/v1
kind: Job
metadata:
  name: holdshort-migrate
  labels: &labels
    app.kubernetes.io/name: holdshort
    app.kubernetes.io/component: migrate
spec:
  # A Job cannot be changed, so it goes, and the next apply runs it again. That is safe.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: *labels
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: holdshort
          args: [store, migrate]
          env:
            - name: HOLDSHORT_STORE
              valueFrom:
                secretKeyRef: {name: holdshort-store-owner, key: url}
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: store, mountPath: /etc/holdshort/store, readOnly: true}
      volumes:
        # Mode 288 is 0440.
        - name: store
          secret: {secretName: holdshort-store-owner, defaultMode: 288}
