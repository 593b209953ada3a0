# What differs between the services. pod.yaml has what they share.
# A limit of 9Gi has room for two workers of max_worker_bytes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forebay-watcher
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: watcher}
  template:
    metadata:
      labels: {app.kubernetes.io/component: watcher}
    spec:
      containers:
        - name: forebay
          args: [forebay, service, watcher]
          resources:
            requests: {cpu: 100m, memory: 256Mi, ephemeral-storage: 1Gi}
            limits: {cpu: "2", memory: 9Gi, ephemeral-storage: 100Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forebay-parser
spec:
  # KEDA sets the replicas.
  selector:
    matchLabels: {app.kubernetes.io/component: parser}
  template:
    metadata:
      labels: {app.kubernetes.io/component: parser}
    spec:
      containers:
        - name: forebay
          args: [forebay, service, parser]
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {cpu: "2", memory: 9Gi, ephemeral-storage: 100Gi}
          volumeMounts:
            - {name: home, mountPath: /srv/forebay, readOnly: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forebay-validator
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: validator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: validator}
    spec:
      containers:
        - name: forebay
          args: [forebay, service, validator]
          resources:
            requests: {cpu: 250m, memory: 512Mi, ephemeral-storage: 1Gi}
            limits: {cpu: "2", memory: 9Gi, ephemeral-storage: 100Gi}
          volumeMounts:
            - {name: home, mountPath: /srv/forebay, readOnly: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forebay-writer
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: writer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: writer}
    spec:
      containers:
        - name: forebay
          args: [forebay, service, writer]
          resources:
            requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {cpu: "2", memory: 5Gi, ephemeral-storage: 100Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forebay-api
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/component: api}
    spec:
      containers:
        - name: forebay
          args: [forebay, service, api]
          resources:
            requests: {cpu: 100m, memory: 512Mi, ephemeral-storage: 1Gi}
            limits: {cpu: "2", memory: 2Gi, ephemeral-storage: 100Gi}
          env:
            - {name: FOREBAY_TOKEN_FILE, value: /run/secrets/api/token}
          volumeMounts:
            - {name: token, mountPath: /run/secrets/api, readOnly: true}
          lifecycle:
            # Requests still come until every node has heard that the pod is going.
            preStop:
              exec: {command: [sleep, "5"]}
      volumes:
        - name: token
          secret:
            secretName: forebay
            defaultMode: 288  # r--r-----
            items: [{key: token, path: token}]
