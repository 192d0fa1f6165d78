apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: holdshort
  labels:
    app.kubernetes.io/name: holdshort
spec:
  # The alerts look for job="holdshort".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: holdshort
  # A pod is scraped on whichever of these ports it has.
  podMetricsEndpoints:
    - port: monitor
      interval: 15s
    - port: admin
      scheme: https
      interval: 15s
      tlsConfig:
        serverName: holdshort
        ca:
          secret: {name: holdshort-admin-tls, key: ca.crt}
