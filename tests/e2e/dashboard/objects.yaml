# A node that cannot be reached, and two pods whose use is known.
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
