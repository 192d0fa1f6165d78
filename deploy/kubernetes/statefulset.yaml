# A StatefulSet, so that a new pod finds the old one's kills, holds and audit log.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: holdshort
  labels:
    app.kubernetes.io/name: holdshort
spec:
  serviceName: holdshort
  # Each replica would have a store of its own, and a kill would stop only one of them.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: holdshort
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdshort
    spec:
      # With the service account's token, the agent might read the Secrets or enter the sidecar.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The agent stops first. Holdshort then needs --grace, and a little more.
      terminationGracePeriodSeconds: 60
      securityContext:
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}

      initContainers:
        # From here on, only uid 10001 can reach the network.
        - name: capture
          image: holdshort
          args: [capture, install, --uid=10001, --port=8082, --admin-port=8081]
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [NET_ADMIN]}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "1", memory: 256Mi}

        - name: holdshort
          image: holdshort
          restartPolicy: Always # a sidecar: it starts before the agent, and stops after it
          args:
            - run
            - --agent=agent
            - --listen=127.0.0.1:8080
            - --transparent=127.0.0.1:8082
            - --admin=0.0.0.0:8081
            - --admin-cert=/etc/holdshort/admin-tls/tls.crt
            - --admin-key=/etc/holdshort/admin-tls/tls.key
            - --admin-token-file=/etc/holdshort/admin-token/token
            - --ca-cert=/etc/holdshort/keys/ca.crt
            - --ca-key=/etc/holdshort/keys/ca.key
            - --secret-file=/etc/holdshort/keys/secret
            - --signing-key=/etc/holdshort/keys/signing.key
            - --policy=/etc/holdshort/policy/policy.yaml
            - --kill-file=/var/lib/holdshort/KILL
            - --grace=20s
          # For `kubectl exec ... -- holdshort kill`, and the other commands.
          env:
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
          # Not /readyz: a restart with the store down would lose a kill that is not yet recorded.
          livenessProbe:
            httpGet: {path: /healthz, port: 8081, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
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
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "2", memory: 1Gi}
          # Whole folders: a file mounted by subPath is never updated.
          volumeMounts:
            - {name: data, mountPath: /var/lib/holdshort}
            - {name: policy, mountPath: /etc/holdshort/policy, readOnly: true}
            - {name: keys, mountPath: /etc/holdshort/keys, readOnly: true}
            - {name: admin-tls, mountPath: /etc/holdshort/admin-tls, readOnly: true}
            - {name: admin-token, mountPath: /etc/holdshort/admin-token, readOnly: true}

        # Asks the sidecar for its CA's certificate, and adds the system's roots.
        - name: trust
          image: holdshort
          args: [env, --proxy=127.0.0.1:8080, --bundle=/trust/ca-bundle.pem]
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "1", memory: 256Mi}
          volumeMounts:
            - {name: trust, mountPath: /trust}

      containers:
        # Put your agent's image and command here. Any uid will do but 0 and 10001.
        - name: agent
          image: python:3.12-slim-bookworm
          command: [sh, -c, "trap exit TERM; sleep infinity & wait"]
          env:
            - {name: SSL_CERT_FILE, value: /trust/ca-bundle.pem}
            - {name: REQUESTS_CA_BUNDLE, value: /trust/ca-bundle.pem}
            - {name: CURL_CA_BUNDLE, value: /trust/ca-bundle.pem}
            - {name: AWS_CA_BUNDLE, value: /trust/ca-bundle.pem}
            - {name: GIT_SSL_CAINFO, value: /trust/ca-bundle.pem}
            - {name: NODE_EXTRA_CA_CERTS, value: /trust/ca-bundle.pem}
          securityContext:
            runAsNonRoot: true
            runAsUser: 10002
            runAsGroup: 10002
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          volumeMounts:
            - {name: trust, mountPath: /trust, readOnly: true}
            - {name: agent-tmp, mountPath: /tmp}

      volumes:
        - name: policy
          configMap: {name: holdshort-policy}
        # Mode 288 is 0440.
        - name: keys
          secret: {secretName: holdshort-keys, defaultMode: 288}
        - name: admin-tls
          secret: {secretName: holdshort-admin-tls, defaultMode: 288}
        - name: admin-token
          secret: {secretName: holdshort-admin-token, defaultMode: 288}
        - name: trust
          emptyDir: {sizeLimit: 8Mi}
        - name: agent-tmp
          emptyDir: {sizeLimit: 1Gi}

  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
