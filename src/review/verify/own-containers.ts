// Paddock's own containers in a task. They are exempt from allowedImages, some hold a credential that no step may have,
// and the task's result depends on them. So each must run exactly its script, and none may be missing.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as names from '../../core/containers.js';
import { at, canonical, otherKeys, textOf } from '../../core/fields.js';
import { matchesRepository, partsOfPattern } from '../../core/repositories.js';
import { recordedValue } from '../../core/run-settings.js';
import { podScript } from '../../core/scripts.js';
import { type Container, type Variable, variableOf, withPrefix } from '../../manifests/pod.js';
import type { ManifestPod, Task } from '../../manifests/workloads.js';
import type { Ceilings, Platform } from '../fence/recorded.js';
import { after, argumentsOf, BUSYBOX, programOf, runnerOptionsOf, shellWords, unescaped, wordsOf } from './programs.js';

const STATE = `${names.TOOLS_FOLDER}-state`;
/** A probe or a hook would run something else, and a sidecar would not be waited for. */
const PLAIN_FIELDS = 'name image command args env resources securityContext volumeMounts workingDir'.split(' ');
const RCLONE_FLAG =
  /^--(?:s3-(?:provider=\w+|env-auth|no-check-bucket|no-head|sign-accept-encoding=false|use-x-id=false|region=[-\w]+)|no-check-dest|config=|verbose|stats-one-line)$/;
const COMMON_VARIABLE = /^(?:HOME|(?:https?|no)_proxy|(?:HTTPS?|NO)_PROXY)$/;
const UPLOAD_VARIABLE =
  /^(?:AWS_ACCESS_KEY_ID|AWS_SECRET_ACCESS_KEY|RCLONE_S3_REGION|PATHS|EXCLUDED|NO_MATCH_EXIT|SKIPPED_FILE)$/;
const CHECKOUT_VARIABLE =
  /^(?:WORKSPACE|CAUSE_FILE|REPO|REF|DEPTH|FOLDER|UMASK|UNTRACKED|CREDENTIAL|SKIP_LFS|SUBMODULES_FROM|KEEP_OTHERS|SSH_PROXY|COMMIT_FILE)$/;
const CHECKOUT_MOUNTS = [names.WORKSPACE, '/home/checkout', '/credential', '/etc/passwd', STATE];
const TICK = canonical({
  name: 'PADDOCK_TICK',
  valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: "metadata.labels['batch.kubernetes.io/job-name']" } },
});
/** The Job's name is the only variable allowed in the path, since any other could hold `..`. */
const BELOW_OWN_FOLDER = /^(?:\w[\w.-]*\/)+(?:\$\(PADDOCK_TICK\)\/)?$/;

/** A pod, with the limits that it is checked against. */
export interface PodScope {
  readonly pod: ManifestPod;
  readonly ceilings: Ceilings;
  readonly platform: Platform;
}

type Form = (container: Container, scope: PodScope) => boolean;

const FORMS = new Map<string, Form>([
  [names.TOOLS_CONTAINER, inBusybox(isTools, {})],
  [names.WORKSPACE_CONTAINER, inBusybox(runs('folders.sh', 'workspace.sh'), { STATE, RUN_FOLDER: undefined })],
  [names.SKIP_CONTAINER, inBusybox(runs('folders.sh', 'workspace.sh'), { STATE, RUN_FOLDER: undefined })],
  [names.UNCHANGED_CONTAINER, inBusybox(runs('unchanged.sh'), { STATE, STAMPS: undefined, DEFINITION: undefined })],
  [names.DONE_CONTAINER, inBusybox(isDone, { STATE, RUN_FOLDER: undefined })],
  [names.CHECKOUT_CONTAINER, isCheckout],
  [names.ARTIFACTS_CONTAINER, isUpload],
]);

export function ownContainerFlaws(scope: PodScope): string[] {
  const { allContainers } = scope.pod;
  return [
    ...allContainers.flatMap((container) => {
      const { name, fields } = container;
      const form = name.startsWith(names.SECRET_PREFIX) ? bringsSecret : FORMS.get(name);
      if (!form || (otherKeys(fields, PLAIN_FIELDS).length === 0 && form(container, scope))) return [];
      return `the container ${name} is one of Paddock's own, and does not run just what Paddock writes there`;
    }),
    ...allContainers
      .filter(({ name }) => name.startsWith(names.STEP_PREFIX) || name === names.IF_CONTAINER)
      .flatMap(stepFlaws),
    ...runnerFlaws(scope.pod),
  ];
}

/** Whether a container has a name and an image that exempt it from allowedImages. */
export function isOwnContainer(container: Container, scope: PodScope): boolean {
  const { name, image } = container;
  const { images } = scope.platform;
  if (names.IN_BUSYBOX.includes(name)) return image === images.busybox;
  if (name === names.CHECKOUT_CONTAINER) return image === images.git;
  return isUpload(container, scope) || audienceOf(container, scope) !== undefined;
}

/** `variables` are those that it may have. One without a value may have any. */
function inBusybox(form: Form, variables: Record<string, string | undefined>): Form {
  const isKnown = ({ name, value }: Variable): boolean =>
    Object.hasOwn(variables, name) && value !== undefined && value === (variables[name] ?? value);
  return (container, scope) =>
    container.image === scope.platform.images.busybox && container.env.every(isKnown) && form(container, scope);
}

function runs(...files: string[]): Form {
  return (container) => argumentsOf(container, ...files) !== undefined;
}

function withRunnerOption({ allContainers }: ManifestPod, start: string): Container[] {
  return allContainers.filter((each) => runnerOptionsOf(each)?.some((option) => option.startsWith(start)));
}

function isTools(container: Container, { pod }: PodScope): boolean {
  const masks = withRunnerOption(pod, 'mask=').length > 0;
  const rest = after([names.TOOLS_FOLDER, 'step', podScript('runner.sh')], argumentsOf(container, 'tools.sh'));
  return (
    (isDeepStrictEqual(rest, ['mask', podScript('mask.awk')]) || (!masks && rest?.length === 0)) &&
    isDeepStrictEqual(container.fields.volumeMounts, [{ name: 'tools', mountPath: names.TOOLS_FOLDER }])
  );
}

/** A step with `when` exits with 0 whatever happens, and leaves it to the script of `done` to fail the task. */
function isDone(container: Container, scope: PodScope): boolean {
  const conditional = withRunnerOption(scope.pod, 'when=');
  if (isDeepStrictEqual(wordsOf(container), ['true'])) return conditional.length === 0;
  return (
    runs('folders.sh', 'done.sh')(container, scope) &&
    container.env.some(({ name }) => name === 'STATE') &&
    [container, ...conditional].every((each) => mountsAlone(each, { name: 'state', mountPath: STATE }))
  );
}

function bringsSecret(container: Container, scope: PodScope): boolean {
  const copied = after([...BUSYBOX, ...shellWords('copy', 'secret-copy.sh')], wordsOf(container));
  const isCopy = isDeepStrictEqual(copied?.slice(3), BUSYBOX) && container.env.length === 0;
  return isCopy || audienceOf(container, scope) !== undefined;
}

/** Whether each variable is a proxy's or a service's address, or is known. */
function hasOnlyVariables({ env, fields }: Container, isKnown: (variable: Variable) => boolean): boolean {
  const isAddress = ({ name, value }: Variable): boolean =>
    name.endsWith('_HOST') && value === `$(SERVICE_${name.replace(/_HOST$/, '')}_SERVICE_HOST)`;
  return (
    otherKeys(fields, PLAIN_FIELDS).length === 0 &&
    env.every((variable) => COMMON_VARIABLE.test(variable.name) || isAddress(variable) || isKnown(variable))
  );
}

function isCheckout(container: Container, { platform }: PodScope): boolean {
  return (
    container.image === platform.images.git &&
    isDeepStrictEqual(wordsOf(container), ['sh', '-ec', podScript('checkout.sh')]) &&
    container.volumeMounts.every(({ mountPath }) => CHECKOUT_MOUNTS.includes(mountPath)) &&
    hasOnlyVariables(container, ({ name }) => CHECKOUT_VARIABLE.test(name))
  );
}

/** Whether it only copies the workspace into its caller's own part of the store. */
export function isUpload(container: Container, { pod, ceilings: { artifactStore }, platform }: PodScope): boolean {
  if (!artifactStore || container.name !== names.ARTIFACTS_CONTAINER) return false;
  const start = [...BUSYBOX, 'sh', '-c', podScript('artifacts.sh'), names.ARTIFACTS_CONTAINER, names.WORKSPACE];
  const [target = '', ...flags] = after(start, programOf(container, /^(?:once|when=\w+)$/)) ?? [];
  const { url, endpoint } = artifactStore;
  const own = `${url.replace('s3://', ':s3:')}/${pod.namespace}/`;
  return (
    container.image === platform.images.rclone &&
    target.startsWith(own) &&
    BELOW_OWN_FOLDER.test(target.slice(own.length)) &&
    flags.every((flag) => RCLONE_FLAG.test(flag) || flag === `--s3-endpoint=${endpoint}`) &&
    hasOnlyVariables(container, ({ name, fields }) => UPLOAD_VARIABLE.test(name) || canonical(fields) === TICK)
  );
}

/** The token audience of the allowed provider whose image, command and variables the container has. */
function audienceOf(container: Container, { ceilings, platform }: PodScope): string | undefined {
  if (!container.name.startsWith(names.SECRET_PREFIX)) return undefined;
  const same = (found: string, recorded: string | undefined): boolean =>
    found === recorded || recordedValue(found) === recorded;
  // The last word is the key, which a run may choose.
  const program = programOf(container, /^(?:once$|shell$|save=|mask=)/).slice(0, -1);
  const [, provider] =
    Object.entries(platform.providers).find(([providerName, { image, command, env }]) => {
      const wanted = typeof command === 'string' ? ['sh', '-ec', command, providerName] : command;
      return (
        ceilings.allowedProviders.includes(providerName) &&
        container.image === image &&
        program.length === wanted.length &&
        program.every((word, index) => same(word, wanted[index])) &&
        hasOnlyVariables(
          container,
          ({ name, value = '' }) => name === 'PADDOCK_TOKEN_FILE' || same(unescaped(value), env[name]),
        )
      );
    }) ?? [];
  return provider?.audience;
}

function stepFlaws(step: Container): string[] {
  const options = runnerOptionsOf(step);
  if (!options || options.includes('exec') || step.isSidecar)
    return [`the container ${step.name} is a step, and does not run under Paddock's runner`];
  return step.env
    .filter(({ name, fields }) => at(fields, 'valueFrom', 'secretKeyRef') && !options.includes(`mask=${name}`))
    .map(({ name }) => `the container ${step.name} does not mask the secret in ${name}`);
}

/** Whether a container has this mount, and no other at its path or below. */
function mountsAlone(container: Container, mount: { name: string; mountPath: string; readOnly?: true }): boolean {
  const [first, ...others] = container.volumeMounts.filter(({ mountPath }) =>
    `${posix.resolve('/', mountPath)}/`.startsWith(`${mount.mountPath}/`),
  );
  return others.length === 0 && isDeepStrictEqual(first?.fields, mount);
}

/** The runner is a file in a volume. It is Paddock's only if `tools` writes it first, and no other container can. */
function runnerFlaws({ allContainers, volumes }: ManifestPod): string[] {
  const writer = allContainers.findIndex(({ name }) => name === names.TOOLS_CONTAINER);
  const volume = volumes.find(({ name }) => name === 'tools');
  return allContainers.flatMap((container, index) => {
    const mounts = container.volumeMounts.filter(({ name }) => name === 'tools');
    if (index === writer || (mounts.length === 0 && container.command[0] !== BUSYBOX[0])) return [];
    const getsRunner =
      writer >= 0 &&
      writer < index &&
      isDeepStrictEqual(volume?.fields, { name: 'tools', emptyDir: {} }) &&
      mounts.length === 1 &&
      mountsAlone(container, { name: 'tools', mountPath: names.TOOLS_FOLDER, readOnly: true });
    return getsRunner
      ? []
      : `the container ${container.name} does not get the runner from the container tools, read-only`;
  });
}

/** The containers without which a task could start too early, or succeed falsely. */
export function missingContainerFlaws({ pod, syncWave }: Task): string[] {
  const [firstStep] = withPrefix(pod.allContainers, names.STEP_PREFIX);
  if (!firstStep) return [];
  const checksNeeds = pod.allContainers
    .slice(0, pod.allContainers.indexOf(firstStep))
    .some(
      (each) =>
        each.name === names.WORKSPACE_CONTAINER && argumentsOf(each, 'folders.sh', 'workspace.sh')?.includes('need'),
    );
  const endsWithDone = pod.containers.length === 1 && pod.containers[0]?.name === names.DONE_CONTAINER;
  return [
    ...(endsWithDone
      ? []
      : ['its pod does not end with the container done alone, so it can succeed though it was stopped']),
    ...(syncWave > 0 && !checksNeeds ? ['it has needs, and no container workspace checks them before its steps'] : []),
  ];
}

export function tokenFlaws(scope: PodScope): string[] {
  const { volumes, allContainers } = scope.pod;
  return volumes.flatMap((volume) =>
    volume.tokenAudiences.flatMap((audience = 'the API server') =>
      allContainers
        .filter(({ volumeMounts }) => volumeMounts.some(({ name }) => name === volume.name))
        .filter((container) => audienceOf(container, scope) !== audience)
        .map(
          ({ name }) =>
            `the container ${name} gets a token for ${audience}, and is not one of the allowedProviders with that audience`,
        ),
    ),
  );
}

export function repositoryFlaws({ pod, ceilings: { allowedRepos } }: PodScope): string[] {
  if (!allowedRepos) return [];
  const checkouts = pod.allContainers.filter(({ name }) => name === names.CHECKOUT_CONTAINER);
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
