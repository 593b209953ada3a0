# docs/deployment.md lists the Secret and the servers that these expect.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: forebay

resources:
  - deployments.yaml
  - api.yaml
  - home.yaml
  - scaling.yaml

patches:
  - path: pod.yaml
    target: {kind: Deployment}

labels:
  - pairs: {app.kubernetes.io/name: forebay}
    includeSelectors: true

images:
  - name: forebay
    newName: registry.example.org/forebay
    newTag: 0.1.0

configMapGenerator:
  - name: forebay
    literals:
      - FOREBAY_BLOBS=s3://example-bucket/forebay
      - FOREBAY_SCRATCH=/tmp/forebay
      - AWS_DEFAULT_REGION=eu-west-1
      - FOREBAY_KAFKA=kafka.example.org:9093
      - FOREBAY_KAFKA_SECURITY=sasl_ssl
      # scaling.yaml names it too.
      - FOREBAY_KAFKA_MECHANISM=SCRAM-SHA-512
      - FOREBAY_KAFKA_CA=/run/secrets/forebay/kafka-ca.pem
      - FOREBAY_KAFKA_USERNAME_FILE=/run/secrets/forebay/kafka-username
      - FOREBAY_KAFKA_PASSWORD_FILE=/run/secrets/forebay/kafka-password
      - FOREBAY_DB_FILE=/run/secrets/forebay/database-url
      - PGSSLMODE=verify-full
      - PGSSLROOTCERT=/run/secrets/forebay/database-ca.pem
      - FOREBAY_LOG_FORMAT=json
      # Both would otherwise follow the node's cores, whatever the pod's limits.
      - FOREBAY_WORKERS=2
      - POLARS_MAX_THREADS=2
