// The container that fetches a task's repository. It alone mounts the credential, and hands it to git for one command.
import { posix } from 'node:path';
import type { Checkout } from '../../config/model.js';
import { CHECKOUT_CONTAINER, PROXY_PORT, WORKSPACE } from '../../core/containers.js';
import { parseRepository, type GitUrl } from '../../core/repositories.js';
import type { TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { shellCommand } from '../pod/literal.js';
import { environment } from './environment.js';
import { likeTheSteps, userOf } from './process.js';
import { proxyOf, serviceHostVariable, type TaskProps } from './props.js';
import { keptFolders, workspaceMount } from './volumes.js';

const CREDENTIAL = '/credential';
const HOME = '/home/checkout';

// `git clone` wants an empty folder. An earlier task may have left hooks or settings that would see the credential, so
// .git is always new. Only .git/paddock is carried over: the last checkout's index, by which git removes the files that
// the new commit lacks. Whoever the steps run as must be able to change the files.
const PREPARE = `umask 000
mkdir -p "$FOLDER" && cd "$FOLDER"
[ ! -e .git ] || [ -e .git/paddock ] || { echo "$FOLDER holds a repository already; check out into another path" >&2; exit 1; }
[ ! -s .git/paddock ] || cp .git/paddock ${HOME}/index
rm -rf .git
git() { command git -c safe.directory='*' -c core.hooksPath=/dev/null -c core.fsmonitor=false -c init.defaultBranch=main "$@"; }
git init -q --template=
mkdir .git/info && printf '%s\\n' "$UNTRACKED" >.git/info/exclude && touch .git/paddock
[ ! -e ${HOME}/index ] || { cp ${HOME}/index .git/index; cp .git/index .git/paddock; }
git remote add origin "$REPO"`;

// Not every server gives a commit by its id, and none by the start of one.
const FETCH = `if git "$@" fetch -q $DEPTH origin "$REF"; then commit=FETCH_HEAD; else
  echo "fetching all branches and tags, to look for $REF"
  git "$@" fetch -q --tags origin
  commit=\`git rev-parse -q --verify "origin/$REF^{commit}" || git rev-parse -q --verify "$REF^{commit}"\` ||
    { echo "$REPO has no $REF" >&2; exit 1; }
fi
git checkout -q --force --detach "$commit"
cp .git/index .git/paddock
echo "checked out \`git rev-parse HEAD\` of $REPO"
`;

// For this host alone, so that a redirect does not take the token along.
const WITH_TOKEN = `token=${CREDENTIAL}/token; [ -s $token ] || token=${CREDENTIAL}/password
[ -s $token ] || { echo 'the Secret has no key token' >&2; exit 1; }
set -- -c "credential.$ORIGIN.helper=!f() { printf 'username=%s\\npassword=%s\\n' \\"\\\`cat ${CREDENTIAL}/username 2>/dev/null || echo x-access-token\\\`\\" \\"\\\`cat $token\\\`\\"; }; f"`;

const WITH_KEY = `for key in ssh-privatekey known_hosts; do [ -s ${CREDENTIAL}/$key ] || { echo "the Secret has no key $key" >&2; exit 1; }; done
(umask 077; { tr -d '\\r' <${CREDENTIAL}/ssh-privatekey; echo; } >${HOME}/key)
export GIT_SSH_COMMAND="ssh -i ${HOME}/key -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=yes -o UserKnownHostsFile=${CREDENTIAL}/known_hosts"`;

/** ssh passes over the proxy's answer, as it does any lines before the server's own. */
function sshThrough(host: string, port: number): string {
  return `printf '%s\\n' '{ printf "CONNECT %s HTTP/1.0\\r\\n\\r\\n" "$1"; cat; } | nc ${host} ${port}' >${HOME}/tunnel
GIT_SSH_COMMAND="$GIT_SSH_COMMAND -o 'ProxyCommand=sh ${HOME}/tunnel %h:%p'"`;
}

export function checkoutContainer(props: TaskProps): k8s.Container[] {
  const { installation, task } = props;
  const { checkout } = task;
  if (!checkout) return [];
  const { scheme, host, port } = parseRepository(checkout.repo) as GitUrl;
  const proxy = proxyOf(task);
  const login =
    scheme === 'ssh'
      ? [WITH_KEY, ...(proxy ? [sshThrough(`"$${serviceHostVariable(proxy)}"`, PROXY_PORT)] : [])]
      : [WITH_TOKEN];
  const env = {
    HOME,
    REPO: checkout.repo,
    REF: checkout.ref ?? 'HEAD',
    DEPTH: checkout.depth > 0 ? `--depth=${checkout.depth}` : '--tags',
    FOLDER: posix.join(WORKSPACE, checkout.path),
    UNTRACKED: untracked(checkout, props),
    GIT_TERMINAL_PROMPT: '0',
    ...(checkout.secret && scheme !== 'ssh' && { ORIGIN: `${scheme}://${host}:${port}` }),
  };
  return [
    {
      name: CHECKOUT_CONTAINER,
      image: installation.images.git,
      command: shellCommand([PREPARE, ...(checkout.secret ? login : []), FETCH].join('\n')),
      env: environment({ env, secrets: [] }, props, {}),
      ...likeTheSteps(props),
      volumeMounts: [
        workspaceMount(task),
        { name: 'checkout-home', mountPath: HOME },
        ...(checkout.secret ? [{ name: 'checkout', mountPath: CREDENTIAL, readOnly: true }] : []),
        ...(passwdOf(props)
          ? [{ name: 'checkout-user', mountPath: '/etc/passwd', subPath: 'passwd', readOnly: true }]
          : []),
      ],
    },
  ];
}

/** What the volumes bring along is no change to the repository. */
function untracked({ path }: Checkout, { task }: TaskProps): string {
  const mounted = [`${WORKSPACE}/lost+found`, ...[...keptFolders(task), ...task.scratch].map((folder) => folder.path)];
  return mounted
    .map((folder) => posix.relative(posix.join(WORKSPACE, path), folder))
    .filter((folder) => !folder.startsWith('../'))
    .map((folder) => `/${folder.replace(/[\\*?[]/g, '\\$&')}`)
    .join('\n');
}

/** ssh does not run as a user that /etc/passwd lacks. */
function passwdOf(props: TaskProps): string | undefined {
  const { checkout } = props.task;
  const user = checkout && parseRepository(checkout.repo)?.scheme === 'ssh' ? userOf(props.task, props) : undefined;
  return user && `checkout:x:${user.uid}:${user.gid ?? 0}::${HOME}:/bin/sh\n`;
}

/** A pod can hand a file to its own container only by way of its metadata. */
export function checkoutAnnotations(props: TaskProps): TextMap {
  const passwd = passwdOf(props);
  return passwd ? { [props.installation.keys.passwd]: passwd } : {};
}

export function checkoutVolumes(props: TaskProps): k8s.Volume[] {
  const { checkout } = props.task;
  if (!checkout) return [];
  const fieldPath = `metadata.annotations['${props.installation.keys.passwd}']`;
  return [
    { name: 'checkout-home', emptyDir: { medium: 'Memory' } },
    ...(checkout.secret ? [{ name: 'checkout', secret: { secretName: checkout.secret } }] : []),
    ...(passwdOf(props)
      ? [{ name: 'checkout-user', downwardApi: { items: [{ path: 'passwd', fieldRef: { fieldPath } }] } }]
      : []),
  ];
}
