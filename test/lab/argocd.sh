# shellcheck shell=bash
# Argo CD's kinds, its three controllers, and a git server for them to read.

# schemaless_definition KIND PLURAL SUBRESOURCES
schemaless_definition() {
  cat <<YAML
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $2.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: $1, plural: $2}
  versions:
    - {name: v1alpha1, served: true, storage: true, subresources: $3,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
YAML
}

define_argocd_kinds() {
  if [[ -n ${ARGOCD_CRDS:-} ]]; then
    kubectl create -f "$ARGOCD_CRDS" >/dev/null
  else
    {
      schemaless_definition Application applications '{}'
      schemaless_definition AppProject appprojects '{}'
      schemaless_definition ApplicationSet applicationsets '{status: {}}'
    } | kubectl create -f - >/dev/null
  fi
  kubectl create namespace argocd >/dev/null
  until_ok 30 kubectl wait --for=condition=Established crd --all
}

start_argocd() {
  local webhook=()
  kubectl -n argocd create configmap argocd-cm >/dev/null
  kubectl -n argocd create secret generic argocd-secret --from-literal "server.secretkey=$(openssl rand -hex 16)" >/dev/null
  kubectl -n argocd label configmap/argocd-cm secret/argocd-secret app.kubernetes.io/part-of=argocd >/dev/null
  kubectl -n argocd apply -f - >/dev/null <<YAML
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]}
YAML
  git init -q --bare --initial-branch main "$DIR/git/gitops.git"
  [[ -n ${LAB_RESYNC:-} ]] || webhook=(-c "core.hooksPath=$HERE/hooks")
  start git git "${webhook[@]}" daemon --listen=127.0.0.1 --export-all --enable=receive-pack --reuseaddr --base-path="$DIR/git"
  start redis redis-server --bind 127.0.0.1 --save '' --dir "$DIR"
  cp "$KUBECONFIG" "$DIR/argocd.kubeconfig"
  kubectl --kubeconfig "$DIR/argocd.kubeconfig" config set-context lab --namespace argocd >/dev/null
  mkdir -p "$DIR/argocd/tmp"
  for name in repo-server application-controller applicationset-controller; do start_controller "$name"; done
}

start_controller() {
  local flags
  case $1 in
    repo-server) flags=(--redis 127.0.0.1:6379 --revision-cache-expiration 2s) ;;
    application-controller)
      flags=(--redis 127.0.0.1:6379 --repo-server 127.0.0.1:8081 --app-resync "${LAB_RESYNC:-20}" --app-resync-jitter 0) ;;
    applicationset-controller)
      flags=(--argocd-repo-server 127.0.0.1:8081 --metrics-addr :12345 --probe-addr :12346 --webhook-addr :7001) ;;
    *) echo "lab: Argo CD has no $1" >&2 && return 2 ;;
  esac
  [[ ! -f $DIR/argocd/$1.pid ]] || return 0
  start "$1" setsid env "KUBECONFIG=$DIR/argocd.kubeconfig" ARGOCD_FAKE_IN_CLUSTER=true ARGOCD_GPG_ENABLED=false \
    "TMPDIR=$DIR/argocd/tmp" "ARGOCD_PLUGINSOCKFILEPATH=$DIR/argocd/tmp" \
    "ARGOCD_TLS_DATA_PATH=$DIR/argocd" "ARGOCD_SSH_DATA_PATH=$DIR/argocd" \
    ARGOCD_APPLICATIONSET_CONTROLLER_REQUEUE_AFTER=5s "ARGOCD_BINARY_NAME=argocd-$1" argocd "${flags[@]}"
  echo $! >"$DIR/argocd/$1.pid"
}

stop_controller() {
  local pid; pid=$(cat "$DIR/argocd/$1.pid")
  kill -KILL "$pid"
  until_ok 30 test ! -e "/proc/$pid/exe"
  rm "$DIR/argocd/$1.pid"
}
