# One for each agent, with its own name and --agent. Any replica can take another's retry.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
  labels: &labels
    app.kubernetes.io/name: holdshort
    app.kubernetes.io/component: sidecar
    app.kubernetes.io/instance: agent
spec:
  replicas: 3
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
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
        # From here on, only uid 10001 can reach the network, and with it the database.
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
            - --admin=off
            - --monitor=0.0.0.0:8081
            - --ca-cert=/etc/holdshort/keys/ca.crt
            - --ca-key=/etc/holdshort/keys/ca.key
            - --secret-file=/etc/holdshort/keys/secret
            - --policy=/etc/holdshort/policy/policy.yaml
            - --kill-file=/var/lib/holdshort/KILL
            - --grace=20s
            - --max-upload=1GiB # the agent may keep twice this in `data`
          env:
            - name: HOLDSHORT_STORE
              valueFrom:
                secretKeyRef: {name: holdshort-store-sidecar, key: url}
          ports:
            - {name: monitor, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: 8081}
            periodSeconds: 1
            failureThreshold: 120
          # Not /readyz: with the database down, every sidecar would restart and none could start.
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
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
            - {name: store, mountPath: /etc/holdshort/store, readOnly: true}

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
        # Mode 288 is 0440. The signing key stays with `serve`.
        - name: keys
          secret:
            secretName: holdshort-keys
            defaultMode: 288
            items:
              - {key: ca.crt, path: ca.crt}
              - {key: ca.key, path: ca.key}
              - {key: secret, path: secret}
        - name: store
          secret: {secretName: holdshort-store-sidecar, defaultMode: 288}
        # Scratch space: holds, kills and the audit log are in the database.
        - name: data
          emptyDir: {sizeLimit: 3Gi}
        - name: trust
          emptyDir: {sizeLimit: 8Mi}
        - name: agent-tmp
          emptyDir: {sizeLimit: 1Gi}
