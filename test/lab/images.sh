# shellcheck shell=bash
# The lab can pull nothing, so its images are made from programs of this machine.

# import_image NAME ROOTFS [ENTRYPOINT_JSON]
import_image() {
  local work; work=$(mktemp -d)
  tar -C "$2" -cf "$work/layer.tar" .
  printf '{"architecture":"%s","os":"linux","config":{"Env":["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"],"Entrypoint":%s},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "${3:-null}" "$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)" >"$work/config.json"
  printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' "$1" >"$work/manifest.json"
  tar -C "$work" -cf - . | ctr -n k8s.io images import - >/dev/null
  rm -rf "$work"
}

# copy_program FILE ROOTFS PATH: the program and the libraries that it loads
copy_program() {
  install -D "$1" "$2$3"
  for library in $(ldd "$1" | grep -o '/[^ ]*'); do install -D "$library" "$2$library"; done
}

busybox_rootfs() {
  mkdir -p "$1/tmp" && chmod 755 "$1" && chmod 1777 "$1/tmp"
  copy_program "$TOOLS/deb/bin/busybox" "$1" /bin/busybox
  for applet in $("$1/bin/busybox" --list); do [[ $applet == busybox ]] || ln -s busybox "$1/bin/$applet"; done
}

# Debian 12's sh is a dash without pipefail. Its images have bash beside it; not all others do.
import_dash_images() {
  local root=$DIR/rootfs/dash
  busybox_rootfs "$root"
  rm "$root/bin/sh" && copy_program /bin/dash "$root" /bin/sh
  import_image lab.test/dash:1 "$root"
  copy_program /bin/bash "$root" /bin/bash
  import_image lab.test/debian:1 "$root"
}

import_base_images() {
  busybox_rootfs "$DIR/rootfs/busybox"
  import_image lab.test/pause:1 "$DIR/rootfs/busybox" '["/bin/sh","-c","trap exit TERM; sleep 2147483647 & wait"]'
  import_image lab.test/busybox:1 "$DIR/rootfs/busybox"
  busybox_rootfs "$DIR/rootfs/node"
  copy_program "$(node -p process.execPath)" "$DIR/rootfs/node" /usr/local/bin/node
  import_image lab.test/node:1 "$DIR/rootfs/node"
  import_dash_images
  busybox_rootfs "$DIR/rootfs/squid"
  for program in /usr/sbin/squid /usr/lib/squid/unlinkd; do copy_program $program "$DIR/rootfs/squid" $program; done
  cp -rL --parents /usr/share/squid/{mime.conf,icons,errors/templates} "$DIR/rootfs/squid"
  import_image lab.test/squid:1 "$DIR/rootfs/squid"
  busybox_rootfs "$DIR/rootfs/redis"
  # In their own place, beside which they look for their libraries.
  for program in "$TOOLS"/conda/bin/redis-{server,cli}; do
    copy_program "$program" "$DIR/rootfs/redis" "$program"
    ln -s "$program" "$DIR/rootfs/redis/bin/"
  done
  import_image lab.test/redis:1 "$DIR/rootfs/redis"
}
