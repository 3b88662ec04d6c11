version: 1
argocd:
  repoURL: https://git.example.com/platform/gitops.git
networkPolicy: enforced

pools:
  default:
    nodeSelector: { example.com/pool: work }
  sandbox:
    nodeSelector: { example.com/pool: sandbox }
    runtimeClass: gvisor
    tolerations:
      - { key: example.com/sandbox, operator: Exists, effect: NoSchedule }

defaults:
  issuer: https://login.example.com
  dns: cluster
  access:
    sre: { group: sre, role: debug }
  quota: { requests.cpu: 2, requests.memory: 4Gi, persistentvolumeclaims: 10, requests.storage: 20Gi }
  defaultResources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

profiles:
  ci:
    issuer: https://token.actions.githubusercontent.com
    podSecurity: restricted
    maxRunningTasks: 4
    quota: { requests.cpu: 8, requests.memory: 16Gi }
    allowedEgress:
      artifacts: { cidr: 10.20.0.0/24, ports: [443] }
    artifactStore: { url: s3://acme-artifacts, endpoint: https://s3.example.com, secret: artifact-store }
  agent:
    podSecurity: restricted
    allowedPools: [sandbox]
    maxTaskDuration: 30m
    defaultNetwork: none
    maxNetwork: { allow: [github.com, '*.github.com'] }
