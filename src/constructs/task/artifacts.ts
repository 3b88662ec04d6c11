// The container that uploads a task's artifacts, with pod-scripts/artifacts.sh. It alone gets the store's credential.
import type { Artifacts, ArtifactStore } from '../../config/model.js';
import { ARTIFACTS_CONTAINER, NO_ARTIFACT_EXIT, RUNS_FOLDER, WORKSPACE } from '../../core/containers.js';
import { podScript } from '../../core/scripts.js';
import type { k8s } from '../k8s.js';
import { literal } from '../pod/literal.js';
import { environment, stepResourcesAndUser } from './process.js';
import type { TaskProps } from './props.js';
import { BUSYBOX, continuesAfterFailure, onceOption, RUNNER_MOUNTS, STATE_FOLDER, runnerCommand } from './runner.js';
import { folderMounts } from './volumes.js';

const CREDENTIAL_KEYS = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'];
/** Each tick of a schedule has a folder with the name of its Job. */
const TICK: k8s.EnvVar = {
  name: 'PADDOCK_TICK',
  valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: "metadata.labels['batch.kubernetes.io/job-name']" } },
};
/** With these rclone reads nothing from the store, so a credential that may only write is enough. */
const WRITE_ONLY = ['--s3-no-check-bucket', '--no-check-dest', '--s3-no-head'];
/** Google's store refuses a signature that covers either. */
const FOR_GOOGLE = ['--s3-sign-accept-encoding=false', '--s3-use-x-id=false'];

export function artifactsUrl({ store }: Artifacts, { run, task }: TaskProps): string {
  return `${store.url}/${run.caller.namespace}/${run.id}/${run.timing ? '' : `${task.name}/`}`;
}

export function artifactsContainer(props: TaskProps): k8s.Container[] {
  const { installation, run, task } = props;
  const { artifacts } = task;
  if (!artifacts) return [];
  const { paths, excluded, optional, when, store } = artifacts;
  const { secret } = store;
  const target = artifactsUrl(artifacts, props).replace('s3://', ':s3:') + (run.timing ? `$(${TICK.name})/` : '');
  // The image of rclone may have no shell.
  const script = [...BUSYBOX, 'sh', '-c', literal(podScript('artifacts.sh')), ARTIFACTS_CONTAINER];
  const options = [...onceOption(task), ...(continuesAfterFailure(task) ? [`when=${when}`] : [])];
  const env = {
    HOME: '/tmp',
    PATHS: paths.join('\n'),
    EXCLUDED: ['lost+found', RUNS_FOLDER, ...excluded].join('\n'),
    ...(!optional && { NO_MATCH_EXIT: String(NO_ARTIFACT_EXIT) }),
    ...(task.skipIfUnchanged && { SKIPPED_FILE: `${STATE_FOLDER}/unchanged` }),
  };
  const secrets = secret ? CREDENTIAL_KEYS.map((key) => ({ env: key, secret, key })) : [];
  const region = secret
    ? [{ name: 'RCLONE_S3_REGION', valueFrom: { secretKeyRef: { name: secret, key: 'AWS_REGION', optional: true } } }]
    : [];
  return [
    {
      name: ARTIFACTS_CONTAINER,
      image: installation.images.rclone,
      ...runnerCommand(ARTIFACTS_CONTAINER, options, [...script, WORKSPACE, target, ...rcloneFlags(store)]),
      env: [...environment({ env, secrets }, props, {}), ...region, ...(run.timing ? [TICK] : [])],
      ...stepResourcesAndUser(props),
      volumeMounts: [...folderMounts(props), ...RUNNER_MOUNTS],
    },
  ];
}

function rcloneFlags({ endpoint, region }: ArtifactStore): string[] {
  return [
    ...(endpoint ? ['--s3-provider=Other', `--s3-endpoint=${endpoint}`] : ['--s3-provider=AWS']),
    ...(endpoint && new URL(endpoint).hostname.endsWith('.googleapis.com') ? FOR_GOOGLE : []),
    ...(region ? [`--s3-region=${region}`] : []),
    ...WRITE_ONLY,
    '--s3-env-auth',
    '--config=',
    '--verbose',
    '--stats-one-line',
  ];
}
