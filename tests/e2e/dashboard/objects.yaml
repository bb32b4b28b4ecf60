# A node that cannot be reached, two pods whose use is known, and pods that fail in different ways.
apiVersion: v1
kind: Node
metadata: { name: node2 }
status:
  addresses: [{ type: InternalIP, address: 127.0.0.1 }]
  daemonEndpoints: { kubeletEndpoint: { Port: 1 } }
---
{ apiVersion: v1, kind: Namespace, metadata: { name: shop } }
---
apiVersion: v1
kind: Pod
metadata: { name: worker, namespace: shop }
spec:
  nodeName: node1
  containers:
    - name: spin
      image: localhost/busybox:lab
      imagePullPolicy: Never
      command: [sh, -c, "while :; do :; done"]
      resources: { limits: { cpu: 200m } }
---
apiVersion: v1
kind: Pod
metadata: { name: cache, namespace: shop }
spec:
  nodeName: node1
  containers:
    - name: hold
      image: localhost/busybox:lab
      imagePullPolicy: Never
      command: [sh, -c, "dd if=/dev/zero of=/dev/shm/held bs=1M count=48 && exec sleep 3600"]
      resources: { requests: { cpu: 50m }, limits: { memory: 96Mi } }
---
{ apiVersion: v1, kind: Namespace, metadata: { name: billing } }
---
apiVersion: v1
kind: Pod
metadata: { name: api, namespace: billing }
spec:
  nodeName: node1
  containers:
    - { name: server, image: "localhost/busybox:lab", imagePullPolicy: Never, command: [sh, -c, "exit 3"] }
---
apiVersion: v1
kind: Pod
metadata: { name: report, namespace: billing }
spec:
  nodeName: node1
  restartPolicy: Never
  containers:
    - name: render
      image: localhost/busybox:lab
      imagePullPolicy: Never
      command: [sh, -c, "sleep 3; exec dd if=/dev/zero of=/dev/null bs=64M count=1"]
      resources: { limits: { memory: 24Mi } }
---
apiVersion: v1
kind: Pod
metadata: { name: ledger, namespace: billing }
spec:
  nodeName: node1
  initContainers:
    - { name: migrate, image: "localhost/busybox:lab", imagePullPolicy: Never, command: [sh, -c, "exit 1"] }
  containers:
    - { name: server, image: "localhost/busybox:lab", imagePullPolicy: Never }
---
apiVersion: v1
kind: Pod
metadata: { name: mailer, namespace: billing }
spec:
  nodeName: node1
  containers:
    - { name: server, image: "localhost/mailer:v2", imagePullPolicy: Never }
---
apiVersion: v1
kind: Pod
metadata: { name: search, namespace: billing }
spec:
  nodeName: node1
  containers:
    - name: index
      image: localhost/busybox:lab
      imagePullPolicy: Never
      readinessProbe: { tcpSocket: { port: 9200 } }
      resources: { requests: { cpu: 100m, memory: 32Mi } }
