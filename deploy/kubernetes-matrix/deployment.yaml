apiVersion: apps/v1
kind: Deployment
metadata:
  name: taskcard
spec:
  template:
    spec:
      securityContext:
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch  # or each new pod would open the keys to the group
      containers:
        - name: taskcard
          env:
            - {name: TASKCARD_MATRIX_KEYS_FOLDER, value: /keys/matrix}
          volumeMounts:
            - {name: matrix-keys, mountPath: /keys}
      volumes:
        - name: matrix-keys
          persistentVolumeClaim: {claimName: taskcard-matrix-keys}
