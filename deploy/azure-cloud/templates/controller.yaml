# deno-fmt-ignore-file
{{- $shared := dict "root" . "component" .Values.controller }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: azure-cloud-controller
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.controller.replicas }}
  # A new pod cannot start beside the old one, which holds the node's port.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels:
      app.kubernetes.io/name: azure-cloud-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: azure-cloud-controller
    spec:
      serviceAccountName: azure-cloud-controller
      {{- include "azure-cloud.pod" $shared | nindent 6 }}
      containers:
        - name: controller
          {{- include "azure-cloud.container" $shared | nindent 10 }}
          args:
            - controller
            - {{ print "--cluster-name=" .Values.clusterName | quote }}
            - {{ print "--cluster-cidr=" .Values.clusterCIDR | quote }}
            - {{ print "--service-cluster-ip-range=" .Values.serviceCIDR | quote }}
            - --allocate-node-cidrs={{ .Values.allocateNodeCIDRs }}
            - --configure-cloud-routes={{ .Values.configureCloudRoutes }}
            - {{ print "--cloud-config-secret-name=" .Values.cloudConfig.secretName | quote }}
            - --port={{ .Values.controller.port }}
            {{- if .Values.cloudConfig.hostPath }}
            - --cloud-config=/etc/kubernetes/azure.json
            {{- end }}
            {{- if .Values.nodeManager.enabled }}
            - --controllers=*,-cloud-node
            {{- end }}
            {{- range .Values.controller.extraArgs }}
            - {{ quote . }}
            {{- end }}
          volumeMounts:
            {{- if .Values.cloudConfig.hostPath }}
            - { name: cloud-config, mountPath: /etc/kubernetes/azure.json, readOnly: true }
            {{- end }}
            {{- range .Values.controller.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- with .Values.cloudConfig.hostPath }}
        - name: cloud-config
          hostPath: { path: {{ quote . }}, type: File }
        {{- end }}
        {{- range .Values.controller.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
