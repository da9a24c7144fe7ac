# Gives the worker a GPU: docker compose -f deploy/compose.yaml -f deploy/compose.cuda.yaml up --build
services:
  worker:
    build:
      args: {COMPUTE: cuda}
    environment:
      ZHUDAG_DEVICE: cuda # so that a missing GPU is an error, not a slow worker
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
