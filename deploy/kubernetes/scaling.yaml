# A parser acknowledges an event when it has claimed the job. So the lag has the files that wait,
# and not those in hand.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: forebay-parser
spec:
  scaleTargetRef: {name: forebay-parser}
  # Not 0: there is no lag while the last file is parsed, and the console asks parsers for pages.
  minReplicaCount: 1
  # The topic's partitions.
  maxReplicaCount: 12
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Slowly, since the files of a parser that is stopped start again.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 1, periodSeconds: 60}]
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: FOREBAY_KAFKA
        # With a topic_prefix, these are PREFIXfiles and forebay-PREFIXfiles.
        topic: files
        consumerGroup: forebay-files
        lagThreshold: "4"
        offsetResetPolicy: earliest
        # KEDA's default protocol, 1.0.0, is older than Kafka 4 accepts.
        version: 2.8.0
        tls: enable
        sasl: scram_sha512
      authenticationRef: {name: forebay-kafka}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: forebay-kafka
spec:
  secretTargetRef:
    - {parameter: username, name: forebay, key: kafka-username}
    - {parameter: password, name: forebay, key: kafka-password}
    - {parameter: ca, name: forebay, key: kafka-ca.pem}
