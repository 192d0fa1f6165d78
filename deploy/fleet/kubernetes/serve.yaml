# The inbox, the admin API and the kill switch, for the whole fleet.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: holdshort-serve
  labels: &labels
    app.kubernetes.io/name: holdshort
    app.kubernetes.io/component: serve
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels

      containers:
        - name: serve
          image: holdshort
          args:
            - serve
            - --admin=0.0.0.0:8081
            - --admin-cert=/etc/holdshort/admin-tls/tls.crt
            - --admin-key=/etc/holdshort/admin-tls/tls.key
            - --admin-token-file=/etc/holdshort/admin-token/token
            - --signing-key=/etc/holdshort/keys/signing.key
            - --policy=/etc/holdshort/policy/policy.yaml
          env:
            - name: HOLDSHORT_STORE
              valueFrom:
                secretKeyRef: {name: holdshort-store-owner, key: url}
            # For `kubectl exec ... -- holdshort kill`, and the other commands.
            - {name: HOLDSHORT_URL, value: "https://127.0.0.1:8081"}
            - {name: HOLDSHORT_URL_CA, value: /etc/holdshort/admin-tls/ca.crt}
            - name: HOLDSHORT_TOKEN
              valueFrom:
                secretKeyRef: {name: holdshort-admin-token, key: token}
          ports:
            - {name: admin, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: 8081, scheme: HTTPS}
            periodSeconds: 1
            failureThreshold: 120
          # Not /readyz: a restart with the database down would lose a kill that is not yet recorded.
          livenessProbe:
            httpGet: {path: /healthz, port: 8081, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          # A replica that cannot reach the database cannot pass a kill on, so the others take it.
          readinessProbe:
            httpGet: {path: /readyz, port: 8081, scheme: HTTPS}
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          # Whole folders: a file mounted by subPath is never updated.
          volumeMounts:
            - {name: data, mountPath: /var/lib/holdshort}
            - {name: policy, mountPath: /etc/holdshort/policy, readOnly: true}
            - {name: keys, mountPath: /etc/holdshort/keys, readOnly: true}
            - {name: store, mountPath: /etc/holdshort/store, readOnly: true}
            - {name: admin-tls, mountPath: /etc/holdshort/admin-tls, readOnly: true}
            - {name: admin-token, mountPath: /etc/holdshort/admin-token, readOnly: true}

      volumes:
        - name: policy
          configMap: {name: holdshort-policy}
        # Mode 288 is 0440. The CA and the fleet's secret stay with the sidecars.
        - name: keys
          secret:
            secretName: holdshort-keys
            defaultMode: 288
            items:
              - {key: signing.key, path: signing.key}
        - name: store
          secret: {secretName: holdshort-store-owner, defaultMode: 288}
        - name: admin-tls
          secret: {secretName: holdshort-admin-tls, defaultMode: 288}
        - name: admin-token
          secret: {secretName: holdshort-admin-token, defaultMode: 288}
        - name: data
          emptyDir: {sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: holdshort
  labels: &labels
    app.kubernetes.io/name: holdshort
    app.kubernetes.io/component: serve
spec:
  selector: *labels
  ports:
    - {name: admin, port: 8081, targetPort: 8081, appProtocol: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: holdshort-serve
  labels: &labels
    app.kubernetes.io/name: holdshort
    app.kubernetes.io/component: serve
spec:
  minAvailable: 1
  selector:
    matchLabels: *labels
