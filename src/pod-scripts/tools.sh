# shellcheck shell=busybox
# tools.sh FOLDER [NAME TEXT]...
# Copies BusyBox and its libraries into the folder, so that it runs in any image, and writes the scripts beside it.
cd "$1" || exit
shift
cp /bin/busybox .
# shellcheck disable=SC2013 # No library has a space in its path.
for library in $(awk '$6 ~ /\.so/ && !seen[$6]++ { print $6 }' /proc/self/maps); do
  cp "$library" .
  case $library in */ld[-.]*) cp "$library" ld ;; esac
done
# A BusyBox that is linked statically has no loader, so a script stands in for one.
if [ ! -e ld ]; then
  ln -s busybox sh
  printf '#!%s/sh\nshift 2; exec "$@"\n' "$PWD" >ld
  chmod +x ld
fi
while [ $# -gt 0 ]; do
  printf %s "$2" >"$1"
  shift 2
done
