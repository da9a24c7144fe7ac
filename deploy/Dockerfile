# From the repository's root:
#   docker build -f deploy/Dockerfile -t zhudag:cpu .
#   docker build -f deploy/Dockerfile -t zhudag:cuda --build-arg COMPUTE=cuda .
# PyTorch's wheels carry the CUDA libraries, so the host needs only NVIDIA's driver and container toolkit.
FROM python:3.11-slim AS build
# cpu; cuda, for the CUDA version of PyTorch's default wheels; or the name of one of its indexes, such as cu132.
ARG COMPUTE=cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/zhudag/bin:$PATH
RUN python -m venv /opt/zhudag \
    && if [ "$COMPUTE" = cuda ]; then pip install torch; \
       else pip install torch --index-url "https://download.pytorch.org/whl/$COMPUTE"; fi
COPY pyproject.toml README.md /source/
COPY schemas /source/schemas
COPY worker /source/worker
COPY trainer /source/trainer
# If that index has no torch new enough, the build must fail: left free, pip would swap in the default wheels.
RUN pip freeze | grep '^torch==' > /source/torch.txt \
    && pip install --constraint /source/torch.txt "/source[msk,postgres,registry]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home zhudag \
    && install -d -o zhudag -g zhudag /models /home/zhudag/.cache
COPY --from=build /opt/zhudag /opt/zhudag
ENV PATH=/opt/zhudag/bin:$PATH ZHUDAG_MODELS=/models ZHUDAG_LOG_FORMAT=json
USER 10001:10001
WORKDIR /home/zhudag
ENTRYPOINT ["zhudag"]
CMD ["worker"]
