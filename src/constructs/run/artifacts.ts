// The container that uploads a task's artifacts. It alone gets the store's credential.
import type { Artifacts } from '../../config/model.js';
import { ARTIFACTS_CONTAINER, WORKSPACE } from '../../core/containers.js';
import type { k8s } from '../k8s.js';
import { literal } from '../pod/literal.js';
import { environment } from './environment.js';
import { likeTheSteps } from './process.js';
import type { TaskProps } from './props.js';
import { goesOnAfterFailure, RUNNER_MOUNTS, throughRunner } from './runner.js';
import { folderMounts } from './volumes.js';

const CREDENTIAL_KEYS = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'];
/** Each tick of a schedule has a folder with the name of its Job. */
const TICK: k8s.EnvVar = {
  name: 'PADDOCK_TICK',
  valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: "metadata.labels['batch.kubernetes.io/job-name']" } },
};

export function artifactsUrl({ store }: Artifacts, { run, task }: TaskProps): string {
  return `${store.url}/${run.caller.namespace}/${run.id}/${run.timing ? '' : `${task.name}/`}`;
}

export function artifactsContainer(props: TaskProps): k8s.Container[] {
  const { installation, run, task } = props;
  const { artifacts } = task;
  if (!artifacts) return [];
  const { endpoint, secret } = artifacts.store;
  // As filters below /workspace, since rclone follows a link that it is given as its source, and none that it finds.
  const filters = artifacts.paths.flatMap((path) => (path === '.' ? ['/**'] : [`/${path}`, `/${path}/**`]));
  const target =
    literal(artifactsUrl(artifacts, props).replace('s3://', ':s3:')) + (run.timing ? `$(${TICK.name})/` : '');
  const options = [
    ['- /lost+found/**', ...filters.map((filter) => `+ ${filter}`), '- **'].map((rule) => `--filter=${rule}`),
    endpoint ? ['--s3-provider=Other', `--s3-endpoint=${endpoint}`] : ['--s3-provider=AWS'],
    ['--s3-env-auth', '--s3-no-check-bucket', '--no-check-dest', '--config=', '--verbose', '--stats-one-line'],
  ].flatMap((words) => words.map(literal));
  const command = ['rclone', 'copy', WORKSPACE, target, ...options];
  const secrets = secret ? CREDENTIAL_KEYS.map((key) => ({ env: key, secret, key })) : [];
  const region = secret
    ? [{ name: 'RCLONE_S3_REGION', valueFrom: { secretKeyRef: { name: secret, key: 'AWS_REGION', optional: true } } }]
    : [];
  const isWrapped = goesOnAfterFailure(task);
  return [
    {
      name: ARTIFACTS_CONTAINER,
      image: installation.images.rclone,
      ...(isWrapped ? throughRunner(ARTIFACTS_CONTAINER, [`when=${artifacts.when}`], command) : { command }),
      env: [...environment({ env: { HOME: '/tmp' }, secrets }, props, {}), ...region, ...(run.timing ? [TICK] : [])],
      ...likeTheSteps(props),
      volumeMounts: [...folderMounts(props), ...(isWrapped ? RUNNER_MOUNTS : [])],
    },
  ];
}
