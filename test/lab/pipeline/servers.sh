# shellcheck shell=bash
# The servers that a pipeline talks to, on the public test host. Their credentials are files in $PIPELINE.

PIPELINE=$DIR/pipeline

make_credentials() {
  for name in git-token vault-token s3-secret-key; do printf %s "$(openssl rand -hex 16)" >"$PIPELINE/$name"; done
  for name in host-key deploy-key; do ssh-keygen -q -t ed25519 -N '' -C '' -f "$PIPELINE/$name"; done
  echo "public.test,[public.test]:2222 $(cat "$PIPELINE/host-key.pub")" >"$PIPELINE/known-hosts"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=public.test \
    -addext subjectAltName=DNS:public.test,DNS:other.test -keyout "$PIPELINE/tls.key" -out "$PIPELINE/tls.crt" 2>/dev/null
}

# Over ssh, git-lfs asks where the files are and how to log in there.
add_lfs_to_ssh() {
  install -D /dev/stdin "$PIPELINE/git/git-shell-commands/git-lfs-authenticate" <<SCRIPT
#!/bin/sh
echo '{"href": "https://public.test/'"\$1"'/info/lfs",
  "header": {"Authorization": "Basic $(printf git:%s "$(cat "$PIPELINE/git-token")" | base64)"}}'
SCRIPT
}

start_git_servers() {
  mkdir "$PIPELINE/git"
  add_lfs_to_ssh
  start git-https setsid node "$HERE/pipeline/git-https.mjs" "$PUBLIC_HOST" "$PIPELINE"
  printf '%s\n' "git:*:0:0::$PIPELINE/git:/usr/bin/git-shell" sshd:*:100:65534::/run/sshd:/bin/false >"$PIPELINE/passwd"
  cat >"$PIPELINE/sshd.conf" <<CONF
ListenAddress $PUBLIC_HOST:22
ListenAddress $PUBLIC_HOST:2222
HostKey $PIPELINE/host-key
AuthorizedKeysFile $PIPELINE/deploy-key.pub
AuthenticationMethods publickey
AcceptEnv GIT_PROTOCOL
DisableForwarding yes
StrictModes no
PidFile none
CONF
  mkdir -p /run/sshd
  # sshd alone sees these two users; the machine gets none.
  # shellcheck disable=SC2016
  start sshd setsid unshare --mount sh -c 'mount --bind "$1/passwd" /etc/passwd && exec "$2" -D -e -f "$1/sshd.conf"' \
    sh "$PIPELINE" "$(realpath "$PIPELINE_TOOLS/deb/usr/sbin/sshd")"
}

start_vault() {
  start vault setsid "$PIPELINE_TOOLS/conda/bin/vault" server -dev -dev-no-store-token \
    -dev-listen-address "$PUBLIC_HOST:8200" -dev-root-token-id "$(cat "$PIPELINE/vault-token")"
}

as_vault_root() { VAULT_ADDR=http://$PUBLIC_HOST:8200 VAULT_TOKEN=$(cat "$PIPELINE/vault-token") "$PIPELINE_TOOLS/conda/bin/vault" "$@"; }

# Vault asks the API server whose token it is shown. Tests add the roles.
connect_vault() {
  until_ok 120 as_vault_root auth enable kubernetes
  as_vault_root write auth/kubernetes/config "kubernetes_host=https://$NODE_IP:6443" \
    "kubernetes_ca_cert=@$DIR/pki/apiserver.crt" "token_reviewer_jwt=$(sed -n '1s/,.*//p' "$DIR/pki/tokens.csv")" >/dev/null
}

start_s3() {
  mkdir "$PIPELINE/s3"
  cat >"$PIPELINE/s3.json" <<JSON
{"identities": [{"name": "lab", "actions": ["Admin", "Read", "List", "Write"],
 "credentials": [{"accessKey": "lab-access-key", "secretKey": "$(cat "$PIPELINE/s3-secret-key")"}]},
 {"name": "writer", "actions": ["Write"],
 "credentials": [{"accessKey": "write-only-key", "secretKey": "$(cat "$PIPELINE/s3-secret-key")"}]}]}
JSON
  start seaweedfs setsid env -C "$PIPELINE/s3" "$PIPELINE_TOOLS/conda/bin/weed" server -dir . -ip 127.0.0.1 -ip.bind 127.0.0.1 \
    -master.telemetry=false -master.electionTimeout 1s -master.volumeSizeLimitMB 64 -volume.port 9340 -volume.max 100 \
    -s3 -s3.ip.bind "$PUBLIC_HOST" -s3.port 8333 -s3.port.iceberg 0 -s3.config "$PIPELINE/s3.json"
}

as_s3_admin() {
  RCLONE_S3_PROVIDER=SeaweedFS RCLONE_S3_ENDPOINT=http://$PUBLIC_HOST:8333 RCLONE_S3_ACCESS_KEY_ID=lab-access-key \
    RCLONE_S3_SECRET_ACCESS_KEY=$(cat "$PIPELINE/s3-secret-key") "$PIPELINE_TOOLS/conda/bin/rclone" --config '' "$@"
}

add_pipeline() {
  [[ -f $PIPELINE/ready ]] && return
  mkdir "$PIPELINE"
  make_credentials
  start_git_servers
  start_vault
  start_s3
  import_pipeline_images
  connect_vault
  until_ok 120 as_s3_admin mkdir :s3:artifacts
  touch "$PIPELINE/ready"
}
