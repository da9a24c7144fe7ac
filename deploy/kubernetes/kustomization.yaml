# Set the image and the brokers here, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, scaling.yaml]
# Workers use the shipped release, or the Hugging Face id in ZHUDAG_MODEL. To give them a models folder, uncomment:
# components: [shared-models]
images:
  - {name: zhudag, newName: zhudag, newTag: cuda}
# The map's name ends in a hash of it, so a change here rolls the workers.
configMapGenerator:
  - name: zhudag
    literals:
      - ZHUDAG_BROKERS=kafka.kafka.svc:9092
      - ZHUDAG_DEVICE=cuda
      - ZHUDAG_LISTEN=0.0.0.0:9464
replacements:
  - source: {kind: ConfigMap, name: zhudag, fieldPath: data.ZHUDAG_BROKERS}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.*.metadata.bootstrapServers]
