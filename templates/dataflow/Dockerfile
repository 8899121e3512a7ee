# One image for the Flex Template launcher and Dataflow's workers. Its first stage is Flink's worker pool too.
# Build it from the repository's root: ./publish.sh shows how.
FROM python:3.11-slim AS worker

COPY --from=apache/beam_python3.11_sdk:2.79.0 /opt/apache/beam /opt/apache/beam
COPY templates/dataflow/requirements.txt /tmp/
RUN pip install --no-cache-dir --no-deps -r /tmp/requirements.txt

COPY pyproject.toml setup.py README.md LICENSE /tmp/monoseme/
COPY src /tmp/monoseme/src
COPY pipelines /tmp/monoseme/pipelines
COPY transforms /tmp/monoseme/transforms
COPY examples/generate.py templates/dataflow/warm_up.sh /tmp/monoseme/
# Without isolation, the kernels are compiled by the locked Numba, which is the one that will load them.
RUN pip install --no-cache-dir 'setuptools>=77' \
    && pip install --no-cache-dir --no-deps --no-build-isolation /tmp/monoseme && pip check \
    && /tmp/monoseme/warm_up.sh /tmp/monoseme/generate.py && rm -r /tmp/monoseme

# Beam starts a process for each core, so libraries must not each start a thread for each core as well.
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
ENTRYPOINT ["/opt/apache/beam/boot"]


FROM worker AS template

COPY --from=gcr.io/dataflow-templates-base/python311-template-launcher-base:latest \
    /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
COPY templates/dataflow/main.py /template/

# COMMAND is build, audit or stream. IMAGE is the name that this image is pushed under, from which workers start.
ARG COMMAND
ARG IMAGE
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/template/main.py MONOSEME_COMMAND=$COMMAND MONOSEME_IMAGE=$IMAGE
