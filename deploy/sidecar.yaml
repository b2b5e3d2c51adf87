# Adds Waybill to the pods of an Envoy that you run, where Envoy finds it at 127.0.0.1:9002:
#   kubectl patch deployment envoy --patch-file deploy/sidecar.yaml
spec:
  template:
    spec:
      initContainers:
        - name: waybill
          image: waybill:0.3.0
          # A native sidecar starts before Envoy, and stops after it.
          restartPolicy: Always
          # The pods are one gateway, so with auth or the gate they need one store: `store: { env: STORE_URL }`.
          args: [serve, --config, /etc/waybill/waybill.yaml, --listen, "127.0.0.1:9002", --replicated]
          env: [{ name: STORE_URL, valueFrom: { secretKeyRef: { name: waybill, key: store-url, optional: true } } }]
          ports: [{ name: waybill-admin, containerPort: 9090 }]
          startupProbe: { httpGet: { path: /readyz, port: 9090 }, periodSeconds: 1, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /healthz, port: 9090 }, timeoutSeconds: 5 }
          resources: { requests: { cpu: 250m, memory: 192Mi }, limits: { memory: 768Mi } }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: waybill, mountPath: /etc/waybill, readOnly: true }]
      volumes: [{ name: waybill, configMap: { name: waybill } }]
