apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: taskcard
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: taskcard
