# shellcheck shell=bash
# etcd, the API server and the controllers.

kubeconfig() { # TOKEN
  cat <<YAML
apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: "https://$NODE_IP:6443", certificate-authority: "$DIR/pki/apiserver.crt"}}]
users: [{name: lab, user: {token: "$1"}}]
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
YAML
}

start_control_plane() {
  ip link set lo up
  ip link add node0 type bridge
  ip addr add $NODE_IP/24 dev node0
  ip link set node0 up
  ip route add default dev node0 # leads nowhere; service addresses need a route to be rewritten
  local token manager; token=$(openssl rand -hex 16) manager=$(openssl rand -hex 16)
  printf '%s\n' "$token,admin,admin,system:masters" "$manager,system:kube-controller-manager,manager" >"$DIR/pki/tokens.csv"
  kubeconfig "$manager" >"$DIR/controller-manager.kubeconfig"
  openssl genrsa -out "$DIR/pki/sa.key" 2048 2>/dev/null
  kubeconfig "$token" >"$KUBECONFIG"
  start etcd etcd --data-dir "$DIR/etcd" --unsafe-no-fsync --experimental-watch-progress-notify-interval 1s \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  start apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$DIR/pki" \
    --advertise-address $NODE_IP --service-cluster-ip-range 10.96.0.0/16 \
    --authorization-mode RBAC --token-auth-file "$DIR/pki/tokens.csv" \
    --service-account-key-file "$DIR/pki/sa.key" --service-account-signing-key-file "$DIR/pki/sa.key" \
    --service-account-issuer https://kubernetes.default.svc --kubelet-preferred-address-types InternalIP
  until_ok 90 kubectl get --raw /readyz
  # Each controller has an account of its own, as on real clusters. An administrator would pass where they are refused.
  start controller-manager kube-controller-manager --kubeconfig "$DIR/controller-manager.kubeconfig" \
    --use-service-account-credentials --leader-elect=false \
    --secure-port 0 --kube-api-qps 500 --kube-api-burst 1000 \
    --service-account-private-key-file "$DIR/pki/sa.key" --root-ca-file "$DIR/pki/apiserver.crt"
  until_ok 60 kubectl get serviceaccount default
}
