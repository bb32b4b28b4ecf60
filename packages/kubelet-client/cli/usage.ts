export const USAGE = `Usage: kubelet COMMAND TARGET [OPTIONS]

Commands
  health                         Run each kubelet's health checks
  pods [-n NS]                   List pods
  stats [-n NS]                  Show CPU, memory, disk and network use of nodes and pods
  top [nodes|pods] [-n NS] [--sort-by cpu|memory|name] [--watch] [--interval 5s]
                                 Rank by CPU or memory
  metrics [kubelet|cadvisor|resource|probes|slis] [--match TEXT]
                                 Show metrics, or those whose name holds TEXT
  config                         Show the running configuration
  logs NS/POD [-c C] [-f] [--tail N] [--since 5m] [--previous] [--timestamps]
                                 Print a container's log
  exec NS/POD [-c C] [-i] [-t] -- CMD...
                                 Run a command, and exit with its code
  port-forward NS/POD [LOCAL:]PORT... [--address 127.0.0.1]
                                 Forward local ports; with LOCAL empty, any free one

Target, by kubeconfig
  --node NAME                    This node; may be repeated
  --all-nodes [-l SELECTOR]      Every node; for a pod, whichever has it
  --kubeconfig FILE              Default: $KUBECONFIG, ~/.kube/config, or the pod's service account
  --context NAME                 Default: the current one
  --direct                       Dial kubelets instead of going through the API server
    --verify-node-name           Verify the node's name, not its address
    --address-types A,B          Default: InternalIP,Hostname,InternalDNS,ExternalIP,ExternalDNS
    --failover                   Try the next address when one fails

Target, by address
  --url URL                      Such as https://10.0.0.4:10250

Credentials, with --url or --direct
  --ca FILE                      The kubelet's CA
  --server-name NAME             The name that its certificate must hold
  --insecure-skip-tls-verify     Accept any certificate
  --cert FILE [--key FILE]       A client certificate
  --token-file FILE              A bearer token
  --allow-token-over-http        Send the token without TLS

Options
  -o, --output table|json        Default: table
  --timeout 30s                  For each node
  --concurrency 32               Nodes at a time
  -h, --help

Exit codes: 0, 1 if anything failed or is unhealthy, 2 for wrong usage.
`;
