# The settings of one cluster. After a change, run `paddock synth` and commit the output with it.
version: 1

# The names of all namespaces and objects start with this. If you change it later, callers get new namespaces and
# every Job runs again.
name: FROM_INIT

# Where Argo CD finds the output.
argocd:
  repoURL: FROM_INIT
  revision: FROM_INIT
  path: FROM_INIT
  # namespace: argocd

# One of eks, gke, aks, openshift and k3s. `paddock doctor` says which settings the cluster needs.
# platform: eks

# Every task first checks that the network plugin enforces NetworkPolicies, and fails if it does not. On a cluster
# without such a plugin, the next line turns the check off. Callers' networks are then not fenced.
# networkPolicy: unenforced

# Groups of nodes. Tasks run in the pool named default, unless they name another.
# pools:
#   default:
#     nodeSelector: { example.com/pool: work }

# Settings of every caller. A profile, and then the caller's own file in callers/, can change each of them.
defaults:
  quota:
    requests.cpu: 4
    requests.memory: 8Gi
    # A run with `needs` holds a claim until it is retired. The claim has 1Gi, plus the size of the kept folders that
    # later tasks get. 100Gi is room for 40 such runs of 2Gi, twice what retention leaves, and for 20Gi of kept folders.
    requests.storage: 100Gi
    persistentvolumeclaims: 50
  defaultResources:
    # Without a limit for ephemeral storage, one task could fill its node's disk. Without a request for it, Kubernetes
    # would request the whole limit.
    requests: { cpu: 100m, memory: 256Mi, ephemeral-storage: 256Mi }
    limits: { memory: 2Gi, ephemeral-storage: 10Gi }
  # issuer: https://login.example.com
  # maxRunningTasks: 2
  # maxTaskDuration: 1h
  # retention: { maxAge: 24h, maxRuns: 20 }
  # access:
  #   sre: { group: sre, role: debug }

# Settings that a caller chooses with `profiles: [ci]`.
# profiles:
#   ci:
#     issuer: https://token.actions.githubusercontent.com
#     podSecurity: restricted
#     quota: { requests.cpu: 8, requests.memory: 16Gi }
