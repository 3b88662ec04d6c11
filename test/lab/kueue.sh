# shellcheck shell=bash
# Real Kueue: the manager at LAB_KUEUE, with the definitions in LAB_KUEUE_CRDS. It sees only the pods, Jobs and
# Deployments of namespaces with the label lab.test/kueue=true.

# kueue_webhooks KIND VERB OPERATIONS
kueue_webhooks() {
  printf -- '---\napiVersion: admissionregistration.k8s.io/v1\nkind: %s\nmetadata: {name: kueue}\nwebhooks:\n' "$1"
  local target group version name
  for target in /v1/pod batch/v1/job apps/v1/deployment kueue.x-k8s.io/v1beta2/{workload,clusterqueue,resourceflavor}; do
    IFS=/ read -r group version name <<<"$target"
    cat <<YAML
  - name: $name.kueue.lab.test
    clientConfig:
      url: https://127.0.0.1:9443/$2-${group//./-}-$version-$name
      caBundle: $(base64 -w0 "$DIR/kueue/etc/kueue/metrics/certs/tls.crt")
    rules: [{apiGroups: ["$group"], apiVersions: [$version], resources: [${name}s], operations: $3}]
    namespaceSelector: {matchLabels: {lab.test/kueue: "true"}}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
YAML
  done
}

add_kueue() {
  [[ ! -f $DIR/kueue/ready ]] || return 0
  : "${LAB_KUEUE:?names the manager of Kueue}" "${LAB_KUEUE_CRDS:?names the folder config/components/crd/bases of its source}"
  local certs=$DIR/kueue/etc/kueue/metrics/certs config=$DIR/kueue/controller_manager_config.yaml
  mkdir -p "$certs"
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=kueue -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$certs/tls.key" -out "$certs/tls.crt" 2>/dev/null
  cat >"$config" <<YAML
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
health: {healthProbeBindAddress: "127.0.0.1:9444"}
metrics: {bindAddress: "0"}
webhook: {host: 127.0.0.1, port: 9443, certDir: "$certs"}
internalCertManagement: {enable: false}
leaderElection: {leaderElect: false}
controller: {groupKindConcurrency: {Pod: 5, Workload.kueue.x-k8s.io: 10}} # as Kueue ships
featureGates: {VisibilityOnDemand: false}
integrations: {frameworks: [batch/job, pod, deployment]}
waitForPodsReady: {timeout: 720h}
YAML
  kubectl apply --server-side --force-conflicts -f "$LAB_KUEUE_CRDS" >/dev/null
  until_ok 60 kubectl wait --for=condition=Established crd --all
  # The manager reads its metrics' certificate from a fixed path in /etc, which only it gets to see.
  # shellcheck disable=SC2016
  start kueue setsid unshare --mount sh -c 'mount -t overlay overlay -o "lowerdir=$1:/etc" /etc && exec "$2" --config "$3"' \
    - "$DIR/kueue/etc" "$LAB_KUEUE" "$config"
  echo $! >"$DIR/kueue/pid"
  until_ok 180 python3 -c 'import socket; socket.create_connection(("127.0.0.1", 9443))'
  {
    kueue_webhooks MutatingWebhookConfiguration mutate '[CREATE]'
    kueue_webhooks ValidatingWebhookConfiguration validate '[CREATE, UPDATE]'
  } | kubectl apply -f - >/dev/null

  # Where paddock doctor looks for Kueue's settings. The Deployment has no pod.
  kubectl create namespace kueue-system >/dev/null
  kubectl -n kueue-system create configmap kueue-manager-config --from-file "$config" >/dev/null
  kubectl -n kueue-system apply -f - >/dev/null <<YAML
apiVersion: apps/v1
kind: Deployment
metadata: {name: kueue-controller-manager, labels: &labels {app.kubernetes.io/name: kueue, control-plane: controller-manager}}
spec:
  replicas: 0
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers: [{name: manager, image: lab.test/kueue:v0.19.2}]
      volumes: [{name: manager-config, configMap: {name: kueue-manager-config}}]
YAML
  touch "$DIR/kueue/ready"
}

# The definitions stay: nothing would take the finalizers off their objects.
remove_kueue() {
  kubectl delete mutatingwebhookconfiguration,validatingwebhookconfiguration kueue --ignore-not-found >/dev/null
  kubectl delete namespace kueue-system --ignore-not-found >/dev/null
  [[ ! -f $DIR/kueue/pid ]] || kill "$(cat "$DIR/kueue/pid")" || true
  rm -rf "$DIR/kueue"
}
