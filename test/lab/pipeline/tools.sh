# shellcheck shell=bash
# Installs the programs that only a pipeline needs.

PIPELINE_TOOLS=$TOOLS/../pipeline

install_pipeline_tools() {
  # SeaweedFS 4.18 spins while idle; check a newer one for that before moving to it.
  local packages=(vault=2.0.1 seaweedfs=4.09 rclone=1.73.3)
  [[ -x $PIPELINE_TOOLS/old-git/bin/git ]] || micromamba create -y -q -p "$PIPELINE_TOOLS/old-git" -c conda-forge git=2.37 >/dev/null
  grep -qsxF "${packages[*]}" "$PIPELINE_TOOLS/ready" && command -v git-lfs >/dev/null && return
  mkdir -p "$PIPELINE_TOOLS/deb"
  micromamba create -y -q -p "$PIPELINE_TOOLS/conda" -c conda-forge "${packages[@]}" >/dev/null
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends git-lfs openssh-client libwrap0 >/dev/null
  # Only unpacked: an installed sshd would serve this machine.
  (cd "$PIPELINE_TOOLS/deb" && apt-get download -qq openssh-server busybox-static 2>/dev/null &&
    for deb in *.deb; do dpkg -x "$deb" .; done)
  echo "${packages[*]}" >"$PIPELINE_TOOLS/ready"
}
