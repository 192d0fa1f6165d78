# docs/fleet.md says which Secrets to make first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - migrate.yaml
  - serve.yaml
  - agents.yaml
  - podmonitor.yaml # needs the Prometheus Operator
configMapGenerator:
  - name: holdshort-policy
    files: [policy.yaml]
# With a steady name, a new policy is reloaded and the agents are not restarted.
generatorOptions:
  disableNameSuffixHash: true
# Holdshort publishes no image. Build the Dockerfile, push it, and name it here.
images:
  - name: holdshort
    newName: holdshort
    newTag: local
