# It needs a PostgreSQL server, your image, and a Secret:
# kubectl create secret generic errand --from-literal=ERRAND_STORE=postgres://… \
#   --from-literal=A2A_TOKEN=… --from-literal=ERRAND_ENCRYPTION_KEY=…
apiVersion: apps/v1
kind: Deployment
metadata:
  name: errand
spec:
  replicas: 3
  selector:
    matchLabels: { app: errand }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: errand }
    spec:
      # The pause before the signal, shutdownGrace, and the hand-over.
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      containers:
        - name: errand
          image: refunds
          envFrom:
            - secretRef: { name: errand }
          env:
            - { name: PUBLIC_URL, value: "https://agents.example.com" }
          ports:
            - { name: http, containerPort: 9999 }
            - { name: grpc, containerPort: 9998 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          # Not /readyz: a restart does not mend a database that is down.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 30
            timeoutSeconds: 5
          lifecycle:
            # Gives the Service time to stop sending requests here.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            allowPrivilegeEscalation: false
---
apiVersion: v1
kind: Service
metadata:
  name: errand
spec:
  selector: { app: errand }
  ports:
    - { name: http, port: 80, targetPort: http }
    - { name: grpc, port: 9998, targetPort: grpc }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: errand
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: errand }
