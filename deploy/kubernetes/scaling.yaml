# Needs KEDA. For brokers with TLS or SASL, give each trigger an `authenticationRef`.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: zhudag-worker
spec:
  scaleTargetRef: {name: zhudag-worker}
  minReplicaCount: 1 # a group with no member loses its offsets in the end
  maxReplicaCount: 6 # a topic's partitions
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 600}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: set-by-kustomization
        consumerGroup: zhudag-worker
        topic: pages.ocr
        lagThreshold: "20000" # pages for each worker
        offsetResetPolicy: earliest
    - type: kafka
      metadata:
        bootstrapServers: set-by-kustomization
        consumerGroup: zhudag-worker
        topic: pages.documents
        lagThreshold: "20000"
        offsetResetPolicy: earliest
