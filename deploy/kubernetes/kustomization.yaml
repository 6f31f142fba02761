# Needs your own PostgreSQL, and a secret with TASKCARD_DATABASE_URL and the tokens: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
labels:
  - pairs:
      app.kubernetes.io/name: taskcard
    includeSelectors: true
images:
  - name: taskcard
    newName: registry.example.com/taskcard
    newTag: 0.1.0
configMapGenerator:
  - name: taskcard
    literals:
      - TASKCARD_LOG_FORMAT=json
