# Set the image, and put the settings in a secret. The namespace must admit privileged pods.
#   kubectl create secret generic tcpwatch --from-literal TCPWATCH_DEST=kafka:broker:9092
#   kubectl apply -f daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tcpwatch
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: tcpwatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tcpwatch
    spec:
      # The node's own sockets are then named "default", and those of pods are found through their processes.
      hostNetwork: true
      hostPID: true
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: tcpwatch
          image: registry.example/tcpwatch:VERSION
          envFrom:
            - secretRef:
                name: tcpwatch
          env:
            - name: TCPWATCH_HOSTNAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          # The listener is on the node's loopback. To scrape it from elsewhere, set TCPWATCH_METRICS_ADDR=0.0.0.0:9088.
          livenessProbe:
            httpGet: {host: 127.0.0.1, port: 9088, path: /healthz}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 9088, path: /readyz}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, SYS_PTRACE]
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            # The default profile hides the namespaces of processes that run under another.
            appArmorProfile:
              type: Unconfined
