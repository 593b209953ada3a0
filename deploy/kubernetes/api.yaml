# Forebay does not speak TLS, so put an Ingress or Gateway that does in front of this.
apiVersion: v1
kind: Service
metadata:
  name: forebay-api
spec:
  selector: {app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: forebay-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: api}
