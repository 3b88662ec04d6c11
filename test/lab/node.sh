# shellcheck shell=bash
# The one node: containerd, the kubelet, and volumes.

start_node() {
  # The kubelet writes kernel settings and paths of the whole machine: show it private copies.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    echo "${setting#*=}" >"$DIR/node/${setting//[\/=]/_}"
    mount --bind "$DIR/node/${setting//[\/=]/_}" "/proc/sys/${setting%=*}"
  done
  mount -t tmpfs none /run
  for path in /var/log /var/lib/kubelet /var/lib/cni; do
    mkdir -p "$path" "$DIR/node$path" && mount --bind "$DIR/node$path" "$path"
  done
  mount --make-rshared /
  sysctl -qw net.ipv4.ip_forward=1
  mkdir -p "$DIR/node/cni"
  cat >"$DIR/node/cni/10-lab.conflist" <<JSON
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "ptp",
 "ipam": {"type": "host-local", "subnet": "10.244.0.0/16", "routes": [{"dst": "0.0.0.0/0"}]}}]}
JSON
  cat >"$DIR/node/containerd.toml" <<TOML
version = 2
root = "$DIR/node/containerd"
[plugins."io.containerd.internal.v1.opt"]
  path = "$DIR/node/opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "lab.test/pause:1"
  restrict_oom_score_adj = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "$TOOLS/conda/lib/cni"
    conf_dir = "$DIR/node/cni"
TOML
  cat >"$DIR/node/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: $DIR/node/volume-plugins
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
evictionHard: {nodefs.available: 1%, imagefs.available: 1%}
imageGCHighThresholdPercent: 100
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
resolvConf: ""
YAML
  start_node_program containerd
  import_base_images
  start scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
  start_node_program kubelet
  start kube-proxy kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override lab --cluster-cidr 10.244.0.0/16 \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 --oom-score-adj 0
  until_ok 90 kubectl wait --for=condition=Ready node/lab --timeout=1s
  kubectl apply -f - >/dev/null <<YAML
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: lab, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
YAML
  start volumes supply_volumes
  start_test_hosts
  start_dns
  if [[ ${LAB_POLICY_DELAY:-0} == kube-router ]]; then
    # The gates of new pods wait for it, also while the cores are busy.
    start kube-router nice -n -10 "$LAB_KUBE_ROUTER" --kubeconfig "$KUBECONFIG" --hostname-override lab --run-router=false \
      --run-service-proxy=false --run-firewall=true --enable-cni=false --service-cluster-ip-range 10.96.0.0/16
  elif [[ ${LAB_POLICY_DELAY:-0} == azure-npm ]]; then
    start azure-npm env HOSTNAME=lab nice -n -10 "$LAB_AZURE_NPM" start --kubeconfig "$KUBECONFIG"
    # Built without a key for telemetry, it asks for one for three minutes. Then it opens this port, and enforces.
    until_ok 300 python3 -c 'import socket; socket.create_connection(("127.0.0.1", 10091))'
  elif [[ ${LAB_POLICY_DELAY:-0} != never ]]; then
    start enforce-policies "$HERE/enforce-policies" "https://$NODE_IP:6443" "$DIR/pki/apiserver.crt" "$(sed -n '1s/,.*//p' "$DIR/pki/tokens.csv")"
  fi
}

start_node_program() { # kubelet or containerd
  [[ ! -f $DIR/node/$1.pid ]] || return 0
  if [[ $1 == containerd ]]; then
    launch containerd --config "$DIR/node/containerd.toml"
    until_ok 30 ctr version
  else
    until_ok 90 kubelet_is_healthy || { tail "$DIR/log/kubelet.log" >&2; return 1; }
  fi
}

launch() {
  start "$1" setsid "$@"
  echo $! >"$DIR/node/$1.pid"
}

# The kubelet exits if containerd has not yet recovered its containers. So it is started again, as systemd would do.
kubelet_is_healthy() {
  [[ -e /proc/$(cat "$DIR/node/kubelet.pid" || echo none)/exe ]] ||
    launch kubelet --config "$DIR/node/kubelet.yaml" --kubeconfig "$KUBECONFIG" --hostname-override lab --node-ip "$NODE_IP"
  "$TOOLS/deb/bin/busybox" wget -q -Y off -O /dev/null http://127.0.0.1:10248/healthz
}

# Containers go on running without either.
stop_node_program() {
  [[ -f $DIR/node/$1.pid ]] || return 0
  local pid; pid=$(cat "$DIR/node/$1.pid")
  kill -KILL "$pid"
  until_ok 30 test ! -e "/proc/$pid/exe"
  rm "$DIR/node/$1.pid"
}

# Claims bind to these on first use. A released volume is not used again.
add_volumes() {
  for _ in $(seq "$1"); do
    local path; path=$(mktemp -d "$DIR/node/volume-XXXXXXXX") && chmod 777 "$path"
    echo "---
{apiVersion: v1, kind: PersistentVolume, metadata: {generateName: lab-}, spec: {storageClassName: lab,
 capacity: {storage: 100Gi}, accessModes: [ReadWriteOnce], hostPath: {path: $path}}}"
  done | kubectl create -f - >/dev/null
}

supply_volumes() {
  local free
  while :; do
    free=$(kubectl get persistentvolumes --no-headers | grep -c Available || true)
    ((free >= 12)) || add_volumes 20 || true
    sleep 10
  done
}
