// Paddock's own containers in a task. They run the operator's images, and two of them get a credential that no step may.
import { recordedValue } from '../../core/run-settings.js';
import * as names from '../../core/containers.js';
import { at, canonical, listAt, textAt, textOf } from '../../core/fields.js';
import { matchesRepository, partsOfPattern } from '../../core/repositories.js';
import { podScript } from '../../core/scripts.js';
import type { Ceilings, Platform } from '../../manifests/recorded.js';
import { containersOf, type ManifestPod, variableOf } from '../network/workloads.js';
import { BUSYBOX, programOf, unescaped, wordsOf } from './programs.js';

const IN_BUSYBOX = [
  names.GATE_CONTAINER,
  names.TOOLS_CONTAINER,
  names.WORKSPACE_CONTAINER,
  names.UNCHANGED_CONTAINER,
  names.DONE_CONTAINER,
];
const RCLONE_FLAG =
  /^--(?:s3-(?:provider=\w+|env-auth|no-check-bucket|no-head|sign-accept-encoding=false|use-x-id=false|region=[-\w]+)|no-check-dest|config=|verbose|stats-one-line)$/;
const COMMON_VARIABLE = /^(?:HOME|(?:https?|no)_proxy|(?:HTTPS?|NO)_PROXY)$/;
const UPLOAD_VARIABLE =
  /^(?:AWS_ACCESS_KEY_ID|AWS_SECRET_ACCESS_KEY|RCLONE_S3_REGION|PATHS|EXCLUDED|NO_MATCH_EXIT|SKIPPED_FILE)$/;
const CHECKOUT_VARIABLE =
  /^(?:WORKSPACE|CAUSE_FILE|REPO|REF|DEPTH|FOLDER|UMASK|UNTRACKED|CREDENTIAL|SKIP_LFS|SUBMODULES_FROM|KEEP_OTHERS|SSH_PROXY)$/;
const CHECKOUT_MOUNTS = [names.WORKSPACE, '/home/checkout', '/credential', '/etc/passwd'];
const TICK = canonical({
  name: 'PADDOCK_TICK',
  valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: "metadata.labels['batch.kubernetes.io/job-name']" } },
});
/** Any other variable that the kubelet fills in could hold `..`. */
const BELOW_OWN_FOLDER = /^(?:\w[\w.-]*\/)+(?:\$\(PADDOCK_TICK\)\/)?$/;

export interface JudgedPod {
  readonly pod: ManifestPod;
  readonly ceilings: Ceilings;
  readonly platform: Platform;
}

export function isHelper(container: unknown, task: JudgedPod): boolean {
  const [name, image] = [textAt(container, 'name') ?? '', at(container, 'image')];
  const { images } = task.platform;
  if (IN_BUSYBOX.includes(name)) return image === images.busybox;
  if (name === names.CHECKOUT_CONTAINER) return image === images.git;
  return isUpload(container, task) || isProvider(container, task);
}

/** Whether a container runs nothing beside its program, and has no variables but the usual and the known ones. */
function isPlain(container: unknown, isKnown: (name: string, variable: unknown) => boolean): boolean {
  const extras = ['envFrom', 'lifecycle', 'startupProbe', 'livenessProbe', 'readinessProbe'];
  return (
    extras.every((field) => at(container, field) === undefined) &&
    listAt(container, 'env').every((variable) => {
      const name = textAt(variable, 'name') ?? '';
      const isAddress = textAt(variable, 'value') === `$(SERVICE_${name.replace(/_HOST$/, '')}_SERVICE_HOST)`;
      return COMMON_VARIABLE.test(name) || (name.endsWith('_HOST') && isAddress) || isKnown(name, variable);
    })
  );
}

export function isCheckout(container: unknown, { platform }: JudgedPod): boolean {
  return (
    at(container, 'image') === platform.images.git &&
    canonical(wordsOf(container)) === canonical(['sh', '-ec', podScript('checkout.sh')]) &&
    listAt(container, 'volumeMounts').every((mount) => CHECKOUT_MOUNTS.includes(textOf(at(mount, 'mountPath')))) &&
    isPlain(container, (name) => CHECKOUT_VARIABLE.test(name))
  );
}

/** Whether it only copies the workspace into its caller's own part of the store. */
export function isUpload(container: unknown, { pod, ceilings: { artifactStore }, platform }: JudgedPod): boolean {
  if (!artifactStore || at(container, 'name') !== names.ARTIFACTS_CONTAINER) return false;
  const start = [...BUSYBOX, 'sh', '-c', podScript('artifacts.sh'), names.ARTIFACTS_CONTAINER, names.WORKSPACE];
  const program = programOf(container, /^when=\w+$/);
  const [target = '', ...flags] = program.slice(start.length);
  const { url, endpoint } = artifactStore;
  const own = `${url.replace('s3://', ':s3:')}/${pod.namespace}/`;
  return (
    at(container, 'image') === platform.images.rclone &&
    start.every((word, index) => program[index] === word) &&
    target.startsWith(own) &&
    BELOW_OWN_FOLDER.test(target.slice(own.length)) &&
    flags.every((flag) => RCLONE_FLAG.test(flag) || flag === `--s3-endpoint=${endpoint}`) &&
    isPlain(container, (name, variable) => UPLOAD_VARIABLE.test(name) || canonical(variable) === TICK)
  );
}

export function isProvider(container: unknown, task: JudgedPod): boolean {
  return audienceOf(container, task) !== undefined;
}

/** Of the allowed provider whose image, command and variables the container has. */
function audienceOf(container: unknown, { ceilings, platform }: JudgedPod): string | undefined {
  if (!textAt(container, 'name')?.startsWith(names.SECRET_PREFIX)) return undefined;
  const same = (found: string, recorded: string | undefined): boolean =>
    found === recorded || recordedValue(found) === recorded;
  // The last word is the key, which a run may choose.
  const program = programOf(container, /^(?:shell$|save=|mask=)/).slice(0, -1);
  const [, provider] =
    Object.entries(platform.providers).find(([name, { image, command, env }]) => {
      const wanted = typeof command === 'string' ? ['sh', '-ec', command, name] : command;
      return (
        ceilings.allowedProviders.includes(name) &&
        at(container, 'image') === image &&
        program.length === wanted.length &&
        program.every((word, index) => same(word, wanted[index])) &&
        isPlain(
          container,
          (key, variable) => key === 'PADDOCK_TOKEN_FILE' || same(unescaped(textAt(variable, 'value') ?? ''), env[key]),
        )
      );
    }) ?? [];
  return provider?.audience;
}

export function tokenFlaws(task: JudgedPod): string[] {
  return listAt(task.pod.spec, 'volumes').flatMap((volume) => {
    const tokens = listAt(volume, 'projected', 'sources').flatMap((source) => at(source, 'serviceAccountToken') ?? []);
    const mounts = (container: unknown): boolean =>
      listAt(container, 'volumeMounts').some((mount) => at(mount, 'name') === at(volume, 'name'));
    return tokens.flatMap((token) => {
      const audience = textAt(token, 'audience') ?? 'the API server';
      return containersOf(task.pod)
        .filter((container) => mounts(container) && audienceOf(container, task) !== audience)
        .map(
          (container) =>
            `the container ${textAt(container, 'name')} gets a token for ${audience}, and is none of the allowedProviders for that`,
        );
    });
  });
}

export function repositoryFlaws({ pod, ceilings: { allowedRepos } }: JudgedPod): string[] {
  if (!allowedRepos) return [];
  const checkouts = containersOf(pod).filter((container) => at(container, 'name') === names.CHECKOUT_CONTAINER);
  return [
    ...checkouts
      .map((checkout) => textOf(variableOf(checkout, 'REPO')))
      .filter((repo) => !allowedRepos.some((pattern) => matchesRepository(pattern, repo)))
      .map((repo) => `the repository ${repo} is not among allowedRepos`),
    ...checkouts
      .flatMap((checkout) => variableOf(checkout, 'SUBMODULES_FROM')?.split('\n') ?? [])
      .filter((parts) => !allowedRepos.some((pattern) => partsOfPattern(pattern) === parts))
      .map((parts) => `submodules may come from ${parts}, which is not among allowedRepos`),
  ];
}
