apiVersion: v1
kind: Service
metadata:
  name: taskcard
spec:
  ports:
    - name: http
      port: 80
      targetPort: http
