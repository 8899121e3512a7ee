# A session cluster for the Flink Kubernetes operator. Each TaskManager has a pool of Python workers beside it.
# Replace IMAGE (docs/launch.md says how to build it) and BUCKET.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: monoseme
spec:
  image: flink:1.20.3-java17
  flinkVersion: v1_20
  serviceAccount: flink
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    execution.checkpointing.dir: gs://BUCKET/flink/checkpoints
    execution.checkpointing.savepoint-dir: gs://BUCKET/flink/savepoints
    # Ten failures with less than ten quiet minutes between them end a job, and its launcher says why.
    restart-strategy.type: exponential-delay
    restart-strategy.exponential-delay.attempts-before-reset-backoff: "10"
    restart-strategy.exponential-delay.reset-backoff-threshold: 10 min
    high-availability.type: kubernetes
    high-availability.storageDir: gs://BUCKET/flink/recovery
  podTemplate:
    spec:
      containers:
        - name: flink-main-container
          env:
            - name: ENABLE_BUILT_IN_PLUGINS
              value: flink-gs-fs-hadoop-1.20.3.jar
  jobManager:
    resource: {cpu: 1, memory: 2048m}
  taskManager:
    resource: {cpu: 1, memory: 4096m}
    podTemplate:
      spec:
        containers:
          - name: flink-main-container
        # A sidecar (Kubernetes 1.29 or later): the TaskManager starts once the pool answers, and stops before it.
        initContainers:
          - name: worker-pool
            image: IMAGE
            args: [--worker_pool]
            restartPolicy: Always
            startupProbe:
              exec:  # The pool listens on localhost, which a tcpSocket probe cannot reach.
                command: [python, -c, "import socket; socket.create_connection(('localhost', 50000))"]
              periodSeconds: 2
              timeoutSeconds: 5
              failureThreshold: 90
            resources:
              requests: {cpu: 2, memory: 8Gi}
