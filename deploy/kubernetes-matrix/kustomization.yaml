# deploy/kubernetes, with the volume in which all replicas keep the Matrix bot's encryption keys.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
  - claim.yaml
patches:
  - path: deployment.yaml
