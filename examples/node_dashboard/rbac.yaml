apiVersion: v1
kind: ServiceAccount
metadata: { name: node-dashboard, namespace: default }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: node-dashboard }
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [list] }
  # This opens the whole kubelet API, `exec` included: guard the token.
  - { apiGroups: [""], resources: [nodes/proxy], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: node-dashboard }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: node-dashboard }
subjects: [{ kind: ServiceAccount, name: node-dashboard, namespace: default }]
