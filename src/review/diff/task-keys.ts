// Which keys of the config an edit to the pod of a task or a shared service comes from.
import { groupBy, unique } from '../../core/collections.js';
import {
  ARTIFACTS_CONTAINER,
  CHECKOUT_CONTAINER,
  IF_CONTAINER,
  SECRET_PREFIX,
  SERVICE_PREFIX,
  STEP_PREFIX,
  UNCHANGED_CONTAINER,
} from '../../core/containers.js';
import { formatDuration } from '../../core/duration.js';
import { at, canonical, listAt, textOf } from '../../core/fields.js';
import { type LabelKeys, QUEUE_NAME } from '../../core/labels.js';
import { SYNC_WAVE } from '../../core/sync-options.js';
import { compareText } from '../../core/text.js';
import { flowWordsOf } from '../../manifests/job.js';
import { type CallerOutput, runSettingsOf } from '../../manifests/output.js';
import { type Container, type PodSpec, type Variable, variableOf, withPrefix } from '../../manifests/pod.js';
import type { Task } from '../../manifests/workloads.js';
import { hostsIn, hostsOf } from '../fence/squid.js';
import { joined, type Phrase, say } from '../phrase.js';
import { runnerOptionsOf, wordsOf } from '../verify/programs.js';
import type { CallerPair } from './context.js';
import { type Edit, editsBetween, editsOutside, formatPath } from './edits.js';

/** A task, or a shared service, which has a pod and no Job. */
type Workload = Pick<Task, 'pod'> & Partial<Pick<Task, 'spec'>>;

const containers = ({ allContainers }: PodSpec, prefix: string): Container[] => withPrefix(allContainers, prefix);
const options = (container: Container, form: RegExp): string[] =>
  runnerOptionsOf(container)?.filter((option) => form.test(option)) ?? [];
const isStep = ({ name }: Container): boolean => name.startsWith(STEP_PREFIX);
const isService = ({ name }: Container): boolean => name.startsWith(SERVICE_PREFIX);

/** Paddock's own variables give a home, let git trust a checkout, or name the task, the proxy or a Service. */
function isUsersValue({ name, value = '', fields }: Variable): boolean {
  const isOurs = /^(?:HOME=\/tmp$|GIT_CONFIG_PARAMETERS=|PADDOCK_|(?:https?|no)_proxy=|\w+=\$\()/i.test(
    `${name}=${value}`,
  );
  return !fields.valueFrom && !isOurs;
}

/** The volumes whose names start in this way, and where the first of the user's containers mounts them. */
function folders(pod: PodSpec, prefix: string): unknown {
  const first = pod.allContainers.find(isStep) ?? pod.allContainers.find(isService);
  return [withPrefix(pod.volumes, prefix), withPrefix(first?.volumeMounts ?? [], prefix)];
}

/** For each key of a step or a service, the parts of its container that it decides. */
const OF_CONTAINER: Record<string, (container: Container) => unknown> = {
  args: (each) => isService(each) && each.command.length === 0 && each.args,
  cmd: (each) => isService(each) && each.command.length > 0 && each.args,
  env: (each) => [
    each.env.filter(isUsersValue),
    options(each, /^preload=|^expand=(?!JAVA_TOOL_OPTIONS=-Dhttp\.proxyHost=\$)/),
  ],
  healthcheck: ({ fields }) => [at(fields, 'startupProbe', 'exec'), at(fields, 'readinessProbe', 'exec')],
  image: ({ image }) => image,
  ports: ({ ports }) => ports,
  resources: ({ fields }) => fields.resources,
  secrets: (each) => [
    each.env.filter(({ fields }) => fields.valueFrom),
    each.volumeMounts.filter(({ name }) => /^(?:secret|provided|copy)-/.test(name)).map(({ mountPath }) => mountPath),
  ],
  user: ({ fields }) =>
    ['runAsUser', 'runAsGroup']
      .flatMap((key) => at(fields, 'securityContext', key) ?? [])
      .map(textOf)
      .join(':') || undefined,
  workingDir: ({ fields }) => fields.workingDir,
};

/** For each other key, the parts of the pod or the Job that it decides. */
const OF_POD: Record<string, (workload: Workload) => unknown> = {
  account: ({ pod }) => pod.serviceAccountName,
  artifacts: ({ pod }) =>
    containers(pod, ARTIFACTS_CONTAINER).map((each) => [
      wordsOf(each),
      ['PATHS', 'EXCLUDED', 'NO_MATCH_EXIT'].map((name) => variableOf(each, name)),
    ]),
  checkout: ({ pod }) => [
    containers(pod, CHECKOUT_CONTAINER).map((each) =>
      ['REPO', 'REF', 'DEPTH', 'FOLDER', 'SKIP_LFS', 'SUBMODULES_FROM'].map((name) => variableOf(each, name)),
    ),
    withPrefix(pod.volumes, CHECKOUT_CONTAINER),
  ],
  cmds: ({ pod }) => containers(pod, STEP_PREFIX).map(({ args }) => args),
  if: ({ pod }) => containers(pod, IF_CONTAINER).map(({ args }) => args),
  imagePullSecrets: ({ pod }) => pod.spec.imagePullSecrets,
  keep: ({ pod }) => folders(pod, 'keep-'),
  pool: ({ pod: { spec } }) => [spec.nodeSelector, spec.tolerations, spec.runtimeClassName],
  retries: ({ spec }) => listAt(spec, 'podFailurePolicy', 'rules').filter((rule) => at(rule, 'action') === 'Count'),
  scratch: ({ pod }) => folders(pod, 'scratch-'),
  secrets: ({ pod }) => [containers(pod, SECRET_PREFIX).map(wordsOf), withPrefix(pod.volumes, 'secret-')],
  services: ({ pod }) => containers(pod, SERVICE_PREFIX).map(({ name }) => name),
  shm: ({ pod }) => withPrefix(pod.volumes, 'shm'),
  skipIfUnchanged: ({ pod }) => containers(pod, UNCHANGED_CONTAINER).map(({ args }) => args),
  timeout: ({ pod: { activeDeadlineSeconds: seconds } }) => seconds && formatDuration(seconds),
  when: ({ pod }) => [
    flowWordsOf(pod)?.[2] ?? 'success',
    containers(pod, STEP_PREFIX).flatMap((each) => options(each, /^when=/)),
  ],
  workspace: ({ pod }) => [
    withPrefix(pod.volumes, 'workspace'),
    withPrefix(containers(pod, STEP_PREFIX)[0]?.volumeMounts ?? [], 'workspace')[0]?.fields.subPath,
  ],
};

/** The keys whose values are short, and cannot be secret. */
const SHOWN = ['account', 'image', 'resources', 'timeout', 'user', 'workingDir'];

/** The fields that follow from those keys. They are named only if no key accounts for the edit. */
const FOLLOWING = new Set(
  'activeDeadlineSeconds affinity args command containers dnsConfig dnsPolicy env hostAliases image nodeSelector podFailurePolicy backoffLimit ports readinessProbe resources runtimeClassName securityContext serviceAccountName startupProbe tolerations volumeMounts volumes labels annotations'.split(
    ' ',
  ),
);

export interface TaskEdit {
  /** Empty only if nothing but the digest of the definition differs. */
  readonly keys: readonly string[];
  /** The same, with the values that may be shown, as in `cmds, image (a:1 → a:2)`. */
  readonly text: Phrase;
  readonly hasValues: boolean;
}

/** The paths of `edits` start at the Job or the Deployment. */
export function taskEditOf(
  [before, after]: readonly [Workload, Workload],
  edits: readonly Edit[],
  caller: CallerPair,
  keys: LabelKeys,
): TaskEdit {
  const definition = ['spec', 'template', 'metadata', 'annotations', keys.definition];
  const fields = editsOutside(edits, definition).map((edit) => fieldOf(edit, keys));
  const changed = fields.length > 0 ? keyEdits(before, after) : [];
  const named = [...changed.map(({ path: [key = ''] }) => key), ...fields.filter((field) => !FOLLOWING.has(field))];

  const hasDefaultNetwork = ({ pod }: Workload, side: CallerOutput): boolean => {
    const usual = hostsIn(at(runSettingsOf(side.namespaceObject, keys), 'defaultNetwork'));
    return canonical(usual.toSorted()) === canonical(hostsOf(pod, side, keys).toSorted());
  };
  const followsDefault = (): boolean =>
    hasDefaultNetwork(before, caller.before) && hasDefaultNetwork(after, caller.after);
  const names = unique(named.length > 0 ? named : fields)
    .map((key) => (key === 'network' && followsDefault() ? 'defaultNetwork' : key))
    .sort(compareText);

  const shown = changed.filter(({ path: [key = ''] }) => SHOWN.includes(key));
  const withValues = (key: string): Phrase => {
    const own = groupBy(
      shown.filter(({ path }) => path[0] === key),
      canonical,
    );
    const values = [...own.values()].map(([{ path, ...sides }]) => {
      const [was = '', is = ''] = [sides.before, sides.after].map((value) => textOf(value ?? 'unset'));
      return say`${path.length > 1 ? say`${formatPath(path.slice(1))}: ` : []}${was} → ${is}`;
    });
    return values.length > 0 ? say`${key} (${joined(values, '; ')})` : say`${key}`;
  };
  return { keys: names, text: joined(names.map(withValues)), hasValues: shown.length > 0 };
}

/** Each path starts with a key of the config. */
function keyEdits(before: Workload, after: Workload): Edit[] {
  const between = <Side>(table: Record<string, (side: Side) => unknown>, was: Side, is: Side): Edit[] =>
    Object.entries(table).flatMap(([key, partsOf]) => editsBetween(partsOf(was), partsOf(is), [key]));
  const ofContainers = after.pod.allContainers
    .filter((each) => isStep(each) || isService(each))
    .flatMap((container) => {
      const earlier = before.pod.allContainers.find(({ name }) => name === container.name);
      return earlier ? between(OF_CONTAINER, earlier, container) : [];
    });
  return [...ofContainers, ...between(OF_POD, before, after)];
}

/** The key that a label or an annotation stands for, or else the field of the pod or of a container. */
function fieldOf({ path }: Edit, keys: LabelKeys): string {
  const [, top = '', section, field = '', entry = '', containerField] = path;
  if (section === SYNC_WAVE) return 'needs';
  if (top !== 'template' || section === undefined) return top;
  if (section === 'metadata') {
    if (entry === keys.network || entry === keys.proxy) return 'network';
    if (entry.startsWith(keys.uses)) return 'uses';
    if (entry === QUEUE_NAME) return 'queue';
    if (Object.values(keys).includes(entry)) return field;
    return field === 'labels' ? 'podLabels' : 'podAnnotations';
  }
  if (field !== 'containers' && field !== 'initContainers') return field || formatPath(path);
  // The path has an index instead of a name if another container has taken that position.
  return containerField === undefined || /^\[\d+\]$/.test(entry) ? 'containers' : containerField;
}
