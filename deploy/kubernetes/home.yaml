# The inbox, formats, plug-ins, reports and forebay.toml. All pods share it, since the console
# saves formats that parsers read.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: forebay-home
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
