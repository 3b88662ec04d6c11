{{- $blocks := list }}
{{- range splitList " " .Values.internet }}{{ $blocks = append $blocks (dict "ipBlock" (dict "cidr" .)) }}{{ end }}
{{- $internet := toJson $blocks }}
{{- range $name, $caller := .Values.callers }}
{{- $namespace := printf "paddock-%s" (printf "%s\x00%s" $.Values.defaults.issuer $caller.subject | sha256sum | trunc 16) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    paddock.dev/admit-network: open
    paddock.dev/admit-pools: default
    paddock.dev/admit-volume-size: 10Gi
    paddock.dev/caller-name: {{ $name }}
    paddock.dev/issuer: {{ $.Values.defaults.issuer }}
    paddock.dev/keep-for: 24h
    paddock.dev/max-pending: 2h
    paddock.dev/max-task-duration: 1h
    paddock.dev/run-settings: |
      allowPrivilegeEscalation: false
      allowedPools:
        - default
      defaultNetwork: open
      maxNetwork: open
      maxVolumeSize: 10Gi
      overrides:
        - quota
      retention:
        maxAge: "24h"
        maxRuns: 20
      volumeSize: 1Gi
    paddock.dev/subject: {{ quote $caller.subject }}
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/caller: {{ $namespace }}
    paddock.dev/installation: paddock
    paddock.dev/managed: "true"
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: paddock-ingress
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    paddock.dev/rules: namespace
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
spec:
  podSelector:
    matchExpressions:
      - { key: paddock.dev/network, operator: DoesNotExist }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: paddock-egress
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
    paddock.dev/rules: namespace,dns:cluster,internet
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
spec:
  podSelector:
    matchExpressions:
      - { key: paddock.dev/network, operator: NotIn, values: [limited] }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchExpressions:
              - { key: paddock.dev/network, operator: NotIn, values: [proxy, service] }
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
      to:
        - podSelector: { matchLabels: { k8s-app: kube-dns } }
          namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
    - to: {{ $internet }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: paddock-proxy-ingress
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
spec:
  podSelector:
    matchLabels:
      paddock.dev/network: proxy
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: paddock-fail-closed
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
spec:
  podSelector:
    matchExpressions:
      - { key: paddock.dev/network, operator: Exists }
      - { key: paddock.dev/network, operator: NotIn, values: [proxy] }
  policyTypes: [Ingress, Egress]
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: paddock
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
spec:
  hard:
    requests.cpu: {{ index $caller.quota "requests.cpu" | quote }}
    requests.memory: {{ index $.Values.defaults.quota "requests.memory" }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: paddock-running
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
spec:
  hard:
    pods: "2"
  scopes: [Terminating]
---
apiVersion: v1
kind: LimitRange
metadata:
  name: paddock
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
spec:
  limits:
    - type: Container
      default:
        memory: {{ $.Values.defaults.defaultResources.limits.memory }}
      defaultRequest:
        cpu: {{ $.Values.defaults.defaultResources.requests.cpu }}
        memory: {{ $.Values.defaults.defaultResources.requests.memory }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paddock-pruner
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paddock-pruner }
subjects:
  - { kind: ServiceAccount, name: paddock-pruner, namespace: paddock-system }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: paddock-task
  namespace: {{ $namespace }}
  annotations:
    argocd.argoproj.io/sync-wave: "1"
  labels:
    app.kubernetes.io/managed-by: paddock
    paddock.dev/managed: "true"
automountServiceAccountToken: false
{{- end }}
