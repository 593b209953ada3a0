# Merged into every Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # A Service named forebay would otherwise set FOREBAY_PORT to an address.
      enableServiceLinks: false
      # On SIGTERM a service gives its jobs back, and does not wait to finish them.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: forebay
          image: forebay
          envFrom:
            - configMapRef: {name: forebay}
            - secretRef: {name: forebay-s3}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /srv/forebay}
            - {name: scratch, mountPath: /tmp}
            - {name: secrets, mountPath: /run/secrets/forebay, readOnly: true}
      volumes:
        - name: home
          persistentVolumeClaim: {claimName: forebay-home}
        - name: scratch
          emptyDir: {}
        - name: secrets
          secret:
            secretName: forebay
            defaultMode: 288  # r--r-----
            items:
              - {key: database-url, path: database-url}
              - {key: database-ca.pem, path: database-ca.pem}
              - {key: kafka-username, path: kafka-username}
              - {key: kafka-password, path: kafka-password}
              - {key: kafka-ca.pem, path: kafka-ca.pem}
