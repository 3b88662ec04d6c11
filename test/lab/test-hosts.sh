# shellcheck shell=bash
# What pods can talk to: two web servers and DNS.

# Two web servers inside the lab's namespace stand for a public and a private host.
start_test_hosts() {
  mkdir "$DIR/node/www" && echo hello >"$DIR/node/www/index.html"
  local there=() device=node0
  # That plugin filters only what the node forwards.
  if [[ ${LAB_POLICY_DELAY:-0} == azure-npm ]]; then
    add_network_behind_node
    forward_api_server
    there=(nsenter --net=/run/netns/hosts) device=hosts1
  fi
  for address in $PUBLIC_HOST $PRIVATE_HOST; do
    "${there[@]}" ip addr add "$address/32" dev $device
    start "host-$address" "${there[@]}" "$TOOLS/deb/bin/busybox" httpd -f -p "$address:80" -h "$DIR/node/www"
  done
}

add_network_behind_node() {
  ip netns add hosts
  ip link add hosts0 type veth peer name hosts1 netns hosts
  ip addr add 10.201.0.1/30 dev hosts0
  ip link set hosts0 up
  ip -n hosts addr add 10.201.0.2/30 dev hosts1
  ip -n hosts link set hosts1 up
  ip -n hosts route add default via 10.201.0.1
  for address in $PUBLIC_HOST $PRIVATE_HOST; do ip route add "$address/32" via 10.201.0.2; done
}

# Pods reach the API server by way of that network, as they would reach a managed control plane.
forward_api_server() {
  nft -f - <<NFT
table ip api {
  chain in { type nat hook prerouting priority dstnat - 1; ip daddr 10.96.0.1 tcp dport 443 dnat to 10.201.0.2:6443; }
}
NFT
  nsenter --net=/run/netns/hosts sysctl -qw net.ipv4.ip_forward=1
  nsenter --net=/run/netns/hosts nft -f - <<NFT
table ip api {
  chain in { type nat hook prerouting priority dstnat; ip daddr 10.201.0.2 tcp dport 6443 dnat to $NODE_IP; }
  chain out { type nat hook postrouting priority srcnat; ct status dnat masquerade; }
}
NFT
}

start_dns() {
  copy_program "$TOOLS/conda/bin/coredns" "$DIR/rootfs/coredns" /coredns
  cat >"$DIR/rootfs/coredns/Corefile" <<COREFILE
.:53 {
  kubernetes cluster.local
  hosts /dev/null {
    $PUBLIC_HOST public.test www.public.test other.test
    $PRIVATE_HOST private.test
    fallthrough
  }
}
COREFILE
  import_image lab.test/coredns:1 "$DIR/rootfs/coredns" '["/coredns","-conf","/Corefile"]'
  until_ok 30 kubectl -n kube-system get serviceaccount default
  kubectl create clusterrolebinding coredns --clusterrole view --serviceaccount kube-system:default >/dev/null
  kubectl -n kube-system run coredns --image lab.test/coredns:1 --labels k8s-app=kube-dns >/dev/null
  kubectl -n kube-system apply -f - >/dev/null <<YAML
apiVersion: v1
kind: Service
metadata: {name: kube-dns}
spec:
  clusterIP: 10.96.0.10
  selector: {k8s-app: kube-dns}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53, protocol: TCP}]
YAML
  kubectl -n kube-system wait --for=condition=Ready pod/coredns --timeout=60s >/dev/null
}
