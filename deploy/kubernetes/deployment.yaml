apiVersion: apps/v1
kind: Deployment
metadata:
  name: taskcard
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8321"
    spec:
      # Or the service named taskcard would set TASKCARD_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: taskcard
      containers:
        - name: taskcard
          image: taskcard
          envFrom:
            - configMapRef:
                name: taskcard
            - secretRef:
                name: taskcard
          env:
            # Named, so that a pod without it does not start on a SQLite file of its own.
            - name: TASKCARD_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: taskcard
                  key: TASKCARD_DATABASE_URL
          ports:
            - name: http
              containerPort: 8321
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /readyz: one platform's outage must not take every pod away from the others.
          readinessProbe:
            httpGet: {path: /readyz/database, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]  # until no more requests are routed here
          resources:
            requests: {cpu: 100m, memory: 300Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: scratch
          emptyDir: {}
