apiVersion: v1
kind: Service
metadata:
  name: holdshort
  labels:
    app.kubernetes.io/name: holdshort
spec:
  clusterIP: None
  # A kill must get through when the store is down or the agent is failing.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: holdshort
  ports:
    - {name: admin, port: 8081, targetPort: 8081, appProtocol: https}
