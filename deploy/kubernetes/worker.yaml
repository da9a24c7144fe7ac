apiVersion: apps/v1
kind: Deployment
metadata:
  name: zhudag-worker
spec:
  # No `replicas`: scaling.yaml sets them.
  selector:
    matchLabels: {app.kubernetes.io/name: zhudag-worker}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # an upgrade needs no spare GPU
  minReadySeconds: 30 # a release that fails on its first pages halts the rollout
  template:
    metadata:
      labels: {app.kubernetes.io/name: zhudag-worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false # a service named zhudag-something would set ZHUDAG_* variables
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: worker
          image: zhudag
          args: [worker]
          envFrom:
            - configMapRef: {name: zhudag}
            - secretRef: {name: zhudag, optional: true} # ZHUDAG_LIBRDKAFKA_SASL_PASSWORD and the like
          ports:
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
            limits: {memory: 16Gi, nvidia.com/gpu: 1}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 5
            failureThreshold: 120 # the port opens once the model is loaded, which may mean a download
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /home/zhudag}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zhudag-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: zhudag-worker}
