# shellcheck shell=sh
# Checks out $REF of $REPO into $FOLDER, which is inside $WORKSPACE. $HOME is an empty folder that no step can see.
#   DEPTH           git's option --depth=N, or --tags for all commits, branches and tags
#   UMASK           of all that it makes
#   UNTRACKED       lines for .git/info/exclude
#   CREDENTIAL      the folder of the Secret, if there is one
#   SSH_PROXY       the address and port of a proxy for ssh
#   SKIP_LFS        set: LFS files stay pointers
#   SUBMODULES_FROM lines of "scheme host port path" with *, which submodules must match; unset: none is fetched
#   KEEP_OTHERS     set: files that no checkout made are someone's data
#   COMMIT_FILE     gets the commit, for the steps
#   CAUSE_FILE      gets the reason for a failure, for `paddock wait`
#
# .git/paddock is a copy of the index, and so lists the files that a checkout has made.

die() {
  printf '%s\n' "$1" >&2
  [ ! "$CAUSE_FILE" ] || printf '%s\n' "$1" >"$CAUSE_FILE"
  exit 1
}

# Sets scheme, authority, host, port and path. It admits what the config admits for a repository.
parse_url() {
  case $1 in
    *[!-A-Za-z0-9_.~/+@:]* | -* | *[/:]../* | *[/:]./* | */.. | */.) return 1 ;;
    *://*/*) scheme=${1%%://*} path=${1#*://} && authority=${path%%/*} path=${path#*/} ;;
    *:*) scheme=ssh authority=${1%%:*} path=${1#*:} ;;
    *) return 1 ;;
  esac
  case $scheme in https) port=443 ;; http) port=80 ;; ssh) port=22 ;; git) port=9418 ;; *) return 1 ;; esac
  case $authority in */* | *@*@* | *:*@*) return 1 ;; esac
  host=${authority#*@}
  case $host in *:*) port=${host#*:} host=${host%%:*} ;; esac
}

# For this host alone, so that no redirect, submodule or LFS server elsewhere gets the token.
use_token() {
  export TOKEN_FILE="$CREDENTIAL/token"
  [ -s "$TOKEN_FILE" ] || TOKEN_FILE=$CREDENTIAL/password
  [ -s "$TOKEN_FILE" ] || die 'the Secret has no key token'
  # shellcheck disable=SC2016 # Git runs it.
  git config --global "credential.$scheme://${authority#*@}.helper" \
    '!f() { printf "username=%s\npassword=%s\n" "$(cat "$CREDENTIAL/username" 2>/dev/null || echo x-access-token)" "$(cat "$TOKEN_FILE")"; }; f'
}

use_key() {
  for key in ssh-privatekey known_hosts; do [ -s "$CREDENTIAL/$key" ] || die "the Secret has no key $key"; done
  { tr -d '\r' <"$CREDENTIAL/ssh-privatekey" && echo; } >"$HOME/key"
  printf '%s\n' "Host $host" "IdentityFile $HOME/key" 'Host *' 'IdentitiesOnly yes' 'BatchMode yes' \
    'StrictHostKeyChecking yes' "UserKnownHostsFile $CREDENTIAL/known_hosts" >"$HOME/ssh"
  if [ "$SSH_PROXY" ]; then
    # ssh passes over the proxy's answer, as it does any lines before the server's own.
    # shellcheck disable=SC2016 # ssh runs it.
    printf '%s\n' '{ printf "CONNECT %s HTTP/1.0\r\n\r\n" "$1"; cat; } | nc $SSH_PROXY' >"$HOME/tunnel"
    echo "ProxyCommand sh $HOME/tunnel %h:%p" >>"$HOME/ssh"
  fi
  echo 'Include /etc/ssh/ssh_config' >>"$HOME/ssh"
  export GIT_SSH_COMMAND="ssh -F $HOME/ssh"
}

# A step may have left a link that leads to this container's settings or credential.
enter() {
  cd -P "$1" || exit
  case $PWD/ in "$WORKSPACE"/*) ;; *) die "$1 leads out of $WORKSPACE; check out into another path" ;; esac
}

holds_checkout() { [ -f .git/paddock ] && [ ! -L .git/paddock ] && [ ! -L .git ]; }

stored_hash() { if grep -qs 'objectformat = sha256' .git/config; then echo sha256; else echo sha1; fi; }

# A step may have left hooks or settings that would see the credential, so only the list of files is carried over.
renew_repository() {
  find .git -mindepth 1 -maxdepth 1 ! -name paddock -exec rm -rf {} +
  GIT_DEFAULT_HASH=$1 git init -q --template=
  [ ! -s .git/paddock ] || { cp .git/paddock .git/index && touch -r .git/paddock .git/index; }
}

remove_submodules() {
  git ls-files -z --stage | tr '\0' '\n' | grep '^160000 ' | cut -f2- | while IFS= read -r inner; do
    [ ! -d "$inner" ] || (
      enter "./$inner"
      if holds_checkout; then remove_checkout; fi
    )
  done
}

remove_checkout() {
  renew_repository "$(stored_hash)"
  remove_submodules
  git read-tree --reset -u "$(git mktree </dev/null)"
  rm -rf .git
}

# fetch REF: sets commit. Not every server gives a commit by its id, and none by the start of one.
fetch() {
  [ "$DEPTH" != --tags ] || git fetch -q --tags origin
  if git fetch -q "$DEPTH" --refmap='+refs/tags/*:refs/tags/*' --refmap='+refs/heads/*:refs/remotes/origin/*' origin "$1"; then
    commit=$(git rev-parse --verify 'FETCH_HEAD^{commit}')
    return
  fi
  echo "fetching all branches and tags, to look for $1"
  git fetch -q --tags origin
  commit=$(git rev-parse -q --verify "origin/$1^{commit}" || git rev-parse -q --verify "$1^{commit}") || die "$url has no $1"
}

# Git itself would overwrite any file that is ignored, and cannot be forced for some files only.
refuse_to_overwrite() {
  git ls-files >"$HOME/made"
  GIT_INDEX_FILE=.git/next git read-tree "$commit"
  GIT_INDEX_FILE=.git/next git ls-files --killed >"$HOME/in-the-way"
  GIT_INDEX_FILE=.git/next git diff-files --ignore-submodules=dirty --diff-filter=d >"$HOME/present"
  rm .git/next
  awk -F '\t' '!/^:160000 160000/ { print $2 }' "$HOME/present" >>"$HOME/in-the-way"
  others=$(awk 'FILENAME == ARGV[1] { made[$0]; next } !($0 in made) && count++ < 10 { printf "%s%s", comma, $0; comma = ", " }' "$HOME/made" "$HOME/in-the-way")
  [ "$others" ] || return 0
  [ -s .git/paddock ] || rm -rf .git
  die "the commit would overwrite files in $PWD that no checkout made, such as $others; move them, or check out into another path"
}

fetch_lfs() {
  git grep -q --cached '^version https://git-lfs' -- ':(attr:filter=lfs)' || return 0
  git lfs install --skip-repo >/dev/null ||
    die "$url has files in LFS, and this image has no git-lfs; name one that has it in images.git, or set lfs: false"
  git lfs pull || die "the LFS files of $url could not be fetched; the task's network must reach their storage, and lfs: false skips them"
  # Git doubts a file that is as new as the index, and without git-lfs it would then find the file changed.
  sleep 1
  touch .git/index
}

is_allowed() {
  path=${path%/}
  printf '%s\n' "$SUBMODULES_FROM" | while read -r allowed; do
    # shellcheck disable=SC2254 # It is a pattern. A URL has no spaces, so no * reaches into the next part.
    case "$scheme $host $port ${path%.git}" in $allowed) echo yes ;; esac
  done | grep -q yes
}

# check_out_submodule NAME
check_out_submodule() {
  url=$(git config "submodule.$1.url")
  inner=$(git config -f .gitmodules "submodule.$1.path")
  [ "$(git config "submodule.$1.update")" != none ] || return 0
  commit=$(git --literal-pathspecs ls-tree HEAD -- "$inner" | awk '$1 == 160000 { print $3 }')
  [ "$commit" ] || die "the submodule $1 has no commit at $inner"
  parse_url "$url" || die "the submodule $1 has no plain git URL; mend it in .gitmodules"
  # The credential is for one protocol, whichever .gitmodules names.
  if [ "$CREDENTIAL" ] && [ "$host" = "$own_host" ] && [ "$scheme" != "$own_scheme" ]; then
    url=$own_server${path#/}
    parse_url "$url"
  fi
  [ "$scheme" != ssh ] || [ "$scheme $host" = "$own_scheme $own_host" ] ||
    die "the submodule $1 needs an ssh key for $host, and the checkout has none; give it an https URL in .gitmodules"
  is_allowed || die "the submodule $url is not among the caller's allowedRepos; allow it"
  UNTRACKED=
  check_out "$url" "$commit" "./$inner"
}

# check_out URL REF FOLDER
check_out() {
  url=$1
  git -C "$HOME" ls-remote --heads --tags "$url" >"$HOME/refs"
  hash=$(awk 'NR == 1 { size = length($1) } END { print size == 64 ? "sha256" : "sha1" }' "$HOME/refs")
  mkdir -p "$3"
  enter "$3"
  if holds_checkout; then
    # Git would leave the modes of the files that have not changed.
    if [ "$(find .git -prune -perm -002)" ]; then stored_umask=000; else stored_umask=022; fi
    [ "$stored_umask $(stored_hash)" = "$UMASK $hash" ] || remove_checkout
  elif [ -e .git ] || [ -L .git ]; then
    die "$PWD holds a repository already; check out into another path"
  fi
  [ -d .git ] || { mkdir .git && : >.git/paddock; }
  renew_repository "$hash"
  mkdir .git/info
  printf '%s\n' "$UNTRACKED" >.git/info/exclude
  git remote add origin "$url"
  fetch "$2"
  remove_submodules
  [ ! "$KEEP_OTHERS" ] || refuse_to_overwrite
  # First, so that what an interrupted checkout leaves is known as its own.
  [ -s .git/paddock ] || git read-tree --empty --index-output=.git/paddock
  git ls-tree -r "$commit" | GIT_INDEX_FILE=.git/paddock git update-index --index-info
  GIT_LFS_SKIP_SMUDGE=1 git checkout -q --force --detach "$commit"
  [ "$SKIP_LFS" ] || fetch_lfs
  cp -p .git/index .git/paddock.new
  mv -f .git/paddock.new .git/paddock
  echo "checked out $commit of $url"
  [ "$SUBMODULES_FROM" ] && [ -f .gitmodules ] || return 0
  git submodule --quiet init
  git config --local --name-only --get-regexp '^submodule\..*\.url$' | while IFS= read -r key; do
    key=${key#submodule.}
    (check_out_submodule "${key%.url}") </dev/null
  done
}

# A later pod of an Indexed Job only records how the task has ended.
[ "${JOB_COMPLETION_INDEX:-0}" = 0 ] || exit 0
umask 077
# These go over any setting of the repository. Git before 2.38 takes safe.directory from a file alone.
export GIT_CONFIG_PARAMETERS="'core.hooksPath=$HOME/hooks' 'core.fsmonitor=false' 'init.defaultBranch=main' 'gc.auto=0'"
export GIT_TERMINAL_PROMPT=0
cd "$HOME" || exit
git config --global safe.directory '*'
parse_url "$REPO" || die "$REPO is no plain git URL"
own_scheme=$scheme own_host=$host own_server=${REPO%"${path#/}"}
if [ "$CREDENTIAL" ] && [ "$scheme" = ssh ]; then use_key; elif [ "$CREDENTIAL" ]; then use_token; fi
umask "$UMASK"
check_out "$REPO" "$REF" "$FOLDER"
[ ! "$COMMIT_FILE" ] || echo "$commit" >"$COMMIT_FILE"
# A new volume is open to all, and Ansible passes over the settings in such a folder. Only its owner can change that.
[ "$UMASK" = 000 ] || [ "$KEEP_OTHERS" ] || chmod go-w "$FOLDER" 2>/dev/null || true
