// The container that fetches a task's repository, with pod-scripts/checkout.sh. It alone mounts the credential.
import { posix } from 'node:path';
import type { Checkout } from '../../config/model.js';
import { CHECKOUT_CONTAINER, PROXY_PORT, RUNS_FOLDER, WORKSPACE } from '../../core/containers.js';
import { parseRepository, partsOfPattern } from '../../core/repositories.js';
import { podScript } from '../../core/scripts.js';
import type { TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { shellCommand } from '../pod/literal.js';
import { environment, stepResourcesAndUser, userOf } from './process.js';
import { proxyOf, serviceHostVariable, type TaskProps } from './props.js';
import { STATE_FOLDER, STATE_MOUNT } from './runner.js';
import { sharingWorkspace, usesExistingClaim, keptFolders, workspaceMount } from './volumes.js';

const CREDENTIAL = '/credential';
const HOME = '/home/checkout';

export function checkoutContainer(props: TaskProps): k8s.Container[] {
  const { installation, run, task } = props;
  const { checkout } = task;
  if (!checkout) return [];
  const env = {
    HOME,
    WORKSPACE,
    CAUSE_FILE: '/dev/termination-log',
    COMMIT_FILE: `${STATE_FOLDER}/commit`,
    REPO: checkout.repo,
    REF: checkout.ref ?? 'HEAD',
    DEPTH: checkout.depth > 0 ? `--depth=${checkout.depth}` : '--tags',
    FOLDER: posix.join(WORKSPACE, checkout.path),
    UMASK: allRunAsOwner(props) ? '022' : '000',
    UNTRACKED: untracked(checkout, props),
    ...(checkout.secret && { CREDENTIAL }),
    ...(!checkout.lfs && { SKIP_LFS: 'true' }),
    ...(checkout.submodules && { SUBMODULES_FROM: (run.caller.allowedRepos ?? ['*']).map(partsOfPattern).join('\n') }),
    ...(usesExistingClaim(props) && { KEEP_OTHERS: 'true' }),
  };
  const proxy = usesSsh(checkout) && proxyOf(task);
  const tunnel: TextMap = proxy ? { SSH_PROXY: `$(${serviceHostVariable(proxy)}) ${PROXY_PORT}` } : {};
  return [
    {
      name: CHECKOUT_CONTAINER,
      image: installation.images.git,
      command: shellCommand(podScript('checkout.sh')),
      env: environment({ env, secrets: [] }, props, tunnel),
      ...stepResourcesAndUser(props),
      volumeMounts: [
        workspaceMount(task),
        STATE_MOUNT,
        { name: 'checkout-home', mountPath: HOME },
        ...(checkout.secret ? [{ name: 'checkout', mountPath: CREDENTIAL, readOnly: true }] : []),
        ...(passwdOf(props)
          ? [{ name: 'checkout-user', mountPath: '/etc/passwd', subPath: 'passwd', readOnly: true }]
          : []),
      ],
    },
  ];
}

function usesSsh({ repo }: Checkout): boolean {
  return parseRepository(repo)?.scheme === 'ssh';
}

/** Whether every task in the workspace runs as the files' owner or as root. If not, the files must be writable for all. */
function allRunAsOwner(props: TaskProps): boolean {
  const { installation, task } = props;
  const owner = userOf(task, props)?.uid;
  if (owner === undefined && installation.cluster.userIds !== 'assigned') return false;
  return sharingWorkspace(props).every((other) => [owner, 0].includes(userOf(other, props)?.uid));
}

/** Patterns for git to ignore: the folders that Paddock or a volume puts into the checkout. */
function untracked({ path }: Checkout, { task }: TaskProps): string {
  const mounted = [...keptFolders(task), ...task.scratch].map((folder) => folder.path);
  return [`${WORKSPACE}/lost+found`, `${WORKSPACE}/${RUNS_FOLDER}`, ...mounted]
    .map((folder) => posix.relative(posix.join(WORKSPACE, path), folder))
    .filter((folder) => !folder.startsWith('../'))
    .map((folder) => `/${folder.replace(/[\\*?[]/g, '\\$&')}`)
    .join('\n');
}

/** ssh does not run as a user that /etc/passwd lacks. */
function passwdOf(props: TaskProps): string | undefined {
  const { checkout } = props.task;
  const user = checkout && usesSsh(checkout) ? userOf(props.task, props) : undefined;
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
