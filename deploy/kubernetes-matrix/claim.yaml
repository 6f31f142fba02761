apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: taskcard-matrix-keys
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
