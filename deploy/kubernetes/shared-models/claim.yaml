apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: zhudag-models
spec:
  accessModes: [ReadWriteMany] # name a storageClassName that has it, if the default one does not
  resources:
    requests: {storage: 5Gi}
