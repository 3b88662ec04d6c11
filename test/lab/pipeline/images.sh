# shellcheck shell=bash
# Images that stand for those of git, Node, rclone and Vault, and for a distroless one.

git_rootfs() {
  busybox_rootfs "$1"
  for program in /usr/bin/{git,git-lfs,ssh} /usr/lib/git-core/git-remote-http; do copy_program $program "$1" $program; done
  ln -s git-remote-http "$1/usr/lib/git-core/git-remote-https"
  ln -s ../../bin/git "$1/usr/lib/git-core/git"
  cp -r --parents /usr/share/git-core/templates /usr/lib/git-core/git-{submodule,sh-setup,sh-i18n} "$1"
  install -D -m 644 "$PIPELINE/tls.crt" "$1/etc/ssl/certs/ca-certificates.crt"
  GIT_CONFIG_SYSTEM=$1/etc/gitconfig git lfs install --system --skip-repo >/dev/null
  mkdir -m 700 "$1/root"
  printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/false >"$1/etc/passwd"
}

import_git_images() {
  local root=$PIPELINE/rootfs/git
  git_rootfs "$root"
  import_image lab.test/git:1 "$root" '["git"]'
  copy_program "$(node -p process.execPath)" "$root" /usr/local/bin/node
  cp -r "$(dirname "$(realpath "$(command -v npm)")")/.." "$root/usr/local/npm"
  ln -s ../npm/bin/npm-cli.js "$root/usr/local/bin/npm"
  ln -s /bin/env "$root/usr/bin/env"
  # Both are this machine's Node. A matrix needs only two names.
  import_image lab.test/node:22 "$root"
  ctr -n k8s.io images tag --force lab.test/node:22 lab.test/node:20 >/dev/null
}

# Its git takes safe.directory from a file alone. In its own place, beside which it looks for its libraries and settings.
import_old_git_image() {
  local root=$PIPELINE/rootfs/old-git prefix
  prefix=$(realpath "$PIPELINE_TOOLS/old-git")
  busybox_rootfs "$root"
  copy_program "$prefix/bin/git" "$root" "$prefix/bin/git"
  ln -s "$prefix/bin/git" "$root/bin/git"
  mkdir -p "$root$prefix/etc"
  git config -f "$root$prefix/etc/gitconfig" image.setting kept
  import_image lab.test/old-git:1 "$root"
}

import_pipeline_images() {
  local roots=$PIPELINE/rootfs
  import_git_images
  import_old_git_image
  # For the loader, which rclone needs and ldd does not name.
  copy_program /bin/true "$roots/rclone" /bin/true
  install -D "$PIPELINE_TOOLS/conda/bin/rclone" "$roots/rclone/usr/local/bin/rclone"
  import_image lab.test/rclone:1 "$roots/rclone" '["rclone"]'
  busybox_rootfs "$roots/vault"
  cp "$PIPELINE_TOOLS/conda/bin/vault" "$roots/vault/bin"
  import_image lab.test/vault:1 "$roots/vault"
  # No shell and no C library. Under these names, the static BusyBox is only these programs.
  for name in echo env cat false; do install -D "$PIPELINE_TOOLS/deb/bin/busybox" "$roots/no-shell/usr/bin/$name"; done
  import_image lab.test/no-shell:1 "$roots/no-shell"
  rm -rf "$roots"
}
