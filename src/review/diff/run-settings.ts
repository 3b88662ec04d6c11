// The ceilings and defaults of future runs. Runs merge without review, so these settings are what a reviewer controls.
import { parseDuration } from '../../core/duration.js';
import { at, fieldsAt, listAt, textAt, textOf, textsAt } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import { matchesPattern } from '../../core/patterns.js';
import type { PlatformRunSettings } from '../../core/run-settings.js';
import { CEILINGS, type Comparison } from '../../core/schema/caller-settings.js';
import { type CallerOutput, runSettingsOf } from '../../manifests/output.js';
import { secretsReadBy } from '../../manifests/workloads.js';
import { type Ceilings, ceilingsOf } from '../fence/recorded.js';
import { servicesOf } from '../fence/service-links.js';
import { entryCovers, hostsIn } from '../fence/squid.js';
import { listed, type Phrase, say } from '../phrase.js';
import { type Area, type Change, type Effect, unjudged } from './change.js';
import type { CallerPair, Context } from './context.js';
import { couldBeSecret, describeEdit, type Edit, editsBetween, formatPath, inOneLine, millisIn } from './edits.js';
import { isStaticBuildOf } from './helper-pods.js';
import { labelChange } from './labels.js';
import type { Pair } from './pairs.js';
import { directionOf } from './quotas.js';

/** Gives undefined if it cannot read the values. */
type Rule = (edit: Edit, context: Context) => Change[] | undefined;

/** `unjudged` is for what only the cluster can judge. */
type Verdict = Effect | 'unjudged' | 'limit';

const ANY = '*';
/** The maps of a caller or a pool whose entries go onto pods. */
const OF_PODS = /^(?:pools \S+ )?pod(?:Labels|Annotations)$/;

const NAMES_IN_CONFIG = new Map([
  ['dns', 'clusterDns'],
  ['ranges', 'clusterRanges'],
  ['identityEndpoints', 'workloadIdentity.endpoints'],
  ['identityLabels', 'workloadIdentity.podLabels'],
]);

/** A value that changes connections is neutral here, since those are reported from the callers' policies. */
const CLUSTER_RULES: Record<keyof PlatformRunSettings['cluster'], Rule> = {
  platform: valueRule('platform', () => 'neutral'),
  ipFamilies: familyChanges,
  dns: valueRule('platform', () => 'neutral'),
  ranges: valueRule('platform', () => 'neutral'),
  identityEndpoints: listRule('network', endpointsIn),
  identityLabels: valueRule('security', () => 'widen'),
  userIds: valueRule('platform', () => 'neutral'),
  // A network plugin may take two Jobs with long names for one, and give both the policies of either.
  maxJobNameLength: valueRule('network', (edit) => directionOf(edit, Number)),
  lockTopologyKey: valueRule('platform', () => 'neutral'),
};

/** What each `compare` in the table of caller settings means. */
const COMPARISONS: Record<Comparison, (area: Area) => Rule> = {
  hosts: (area) => listRule(area, hostsIn, entryCovers),
  names: (area) => listRule(area, textsAt),
  namePatterns: (area) => listRule(area, patternsIn, matchesPattern),
  pathPatterns: (area) => listRule(area, patternsIn, coversPath),
  trueIsStricter: (area) => valueRule(area, ({ after }) => (after === true ? 'narrow' : 'widen')),
  falseIsStricter: (area) => valueRule(area, ({ after }) => (after === false ? 'narrow' : 'widen')),
  amount: (area) =>
    valueRule(area, (edit) => {
      const direction = directionOf(edit, millisIn);
      return direction === 'widen' ? 'limit' : direction;
    }),
  anyChangeWidens: (area) => valueRule(area, () => 'unjudged'),
  neutral: (area) => valueRule(area, () => 'neutral'),
  artifactStore: (area) =>
    valueRule(area, ({ path, after }) => (path.length === 1 && after === undefined ? 'narrow' : 'widen')),
  apps: () => appsChanges,
  queue: () => queueChanges,
  retention: (area) => valueRule(area, retentionEffect),
};

const PLATFORM_RULES: Record<keyof PlatformRunSettings, Rule> = {
  networkPolicy: ({ path, before = 'unenforced', after = 'unenforced' }) => [
    changeOf('security', after === 'enforced' ? 'narrow' : 'widen', describeEdit({ path, before, after })),
  ],
  admission: ({ path, after }) =>
    after === undefined
      ? []
      : [
          changeOf(
            'security',
            'widen',
            say`${describeEdit({ path, before: undefined, after })}, so the cluster no longer refuses pods beyond their ceilings, changes to the fence, or deletions of Jobs and claims`,
          ),
        ],
  pools: valueRule('security', poolEffect),
  providers: valueRule('access', entryEffect),
  images: valueRule('platform', ({ before, after }) => (isStaticBuildOf(before, after) ? 'neutral' : 'unjudged')),
  imageRewrites: valueRule('platform', () => 'unjudged'),
  upstreamProxy: valueRule('network', () => 'unjudged'),
  cluster: ({ before, after }, context) => changesOfMap(before, after, CLUSTER_RULES, context),
};

const RULES: Record<string, Rule> = {
  ...Object.fromEntries(Object.entries(CEILINGS).map(([key, { area, compare }]) => [key, COMPARISONS[compare](area)])),
  ...PLATFORM_RULES,
  // These two only say where the other values come from.
  profiles: () => [],
  overrides: () => [],
};

/** For a Namespace whose annotation run-settings is edited. Undefined if it cannot be read on one side. */
export function runSettingChanges({ before, after }: Pair, context: Context): Change[] | undefined {
  const { keys } = context.installation;
  const [was, is] = [runSettingsOf(before, keys), runSettingsOf(after, keys)];
  return was && is && changesOfMap(was, is, RULES, context);
}

function changesOfMap(was: unknown, is: unknown, rules: Record<string, Rule>, context: Context): Change[] {
  return Object.keys({ ...fieldsAt(was), ...fieldsAt(is) }).flatMap((key) => {
    const rule = Object.hasOwn(rules, key) ? rules[key] : undefined;
    const edit = { path: [NAMES_IN_CONFIG.get(key) ?? key], before: at(was, key), after: at(is, key) };
    if (editsBetween(edit.before, edit.after).length === 0) return [];
    return rule?.(edit, context) ?? [unjudged('security', say`for future runs, ${describeEdit(edit)}`)];
  });
}

function changeOf(area: Area, effect: Verdict, text: Phrase): Change {
  if (effect === 'unjudged' || effect === 'limit') return { area, effect: 'widen', section: effect, text };
  const note = effect === 'narrow' ? say`; runs that Argo CD has begun are not affected unless you cancel them` : [];
  return { area, effect, text: say`${text}${note}` };
}

/** For a setting that is one value, or a map of them. */
function valueRule(area: Area, effectOf: (edit: Edit) => Verdict | undefined): Rule {
  return ({ before, after, path }, context) =>
    editsBetween(before, after, path).map((edit) => {
      if (OF_PODS.test(edit.path.slice(0, -1).join(' '))) return labelChange(area, edit, context);
      const change = changeOf(area, effectOf(edit) ?? 'unjudged', describeEdit(edit));
      return typeof edit.after === 'object' && !couldBeSecret(edit.path, edit.after)
        ? { ...change, details: [say`${inOneLine(edit.path, edit.after)}`] }
        : change;
    });
}

/** For a setting that lists what is allowed. One edit may both gain and lose. */
function listRule(
  area: Area,
  entriesIn: (value: unknown) => string[],
  covers = (outer: string, entry: string): boolean => outer === entry,
): Rule {
  return ({ before, after, path }) => {
    const [was, is] = [entriesIn(before), entriesIn(after)];
    const shown = (value: unknown, entries: readonly string[]): Phrase =>
      typeof value === 'string' ? say`${value}` : entries.length > 0 ? listed(entries) : say`none`;
    const change = (effect: Effect, verb: Phrase, own: readonly string[], others: readonly string[]): Change[] => {
      const entries = own.filter((entry) => !others.some((outer) => covers(outer, entry)));
      const isWhole = [was, is].some((list) => list.length === 0 || list.includes(ANY));
      const what = isWhole ? say`: ${shown(before, was)} → ${shown(after, is)}` : say` ${verb} ${listed(entries)}`;
      return entries.length > 0 ? [changeOf(area, effect, say`${formatPath(path)}${what}`)] : [];
    };
    const changes = [...change('widen', say`gains`, is, was), ...change('narrow', say`loses`, was, is)];
    const isReadable = (value: unknown): boolean =>
      value === undefined || value === 'open' || value === 'none' || Array.isArray(at(value, 'allow') ?? value);
    return isReadable(before) && isReadable(after) ? changes : undefined;
  };
}

/** A record without `ipFamilies` means `policyForm: hammerkit`, which earlier releases always wrote. */
function familyChanges({ path, before, after }: Edit): Change[] {
  if (after === undefined) {
    const text = say`${'policyForm'} is set to ${'hammerkit'}, which makes some network plugins leave egress open`;
    return [{ area: 'network', effect: 'widen', text }];
  }
  const edit = describeEdit({ path, before: familiesIn(before), after: familiesIn(after) });
  const form =
    before === undefined ? say`, and the policies no longer have the form of ${'policyForm: hammerkit'}` : [];
  return [changeOf('platform', 'neutral', say`${edit}${form}`)];
}

function familiesIn(versions: unknown): string | undefined {
  return (
    textsAt(versions)
      .map((version) => `IPv${version}`)
      .join(' and ') || undefined
  );
}

function endpointsIn(endpoints: unknown): string[] {
  const portsOf = (endpoint: unknown): string[] =>
    listAt(endpoint, 'ports').map((port) => {
      const [protocol, first, last] = ['protocol', 'first', 'last'].map((key) => textOf(at(port, key)));
      return `${protocol} ${first === last ? first : `${first}-${last}`}`;
    });
  return listAt(endpoints).flatMap((endpoint) =>
    portsOf(endpoint).map((ports) => `${textOf(at(endpoint, 'cidr'))} on ${ports}`),
  );
}

function patternsIn(list: unknown): string[] {
  return list === undefined ? [ANY] : textsAt(list);
}

/** Knows only `*` and a path that ends in `/*`. Any other new pattern counts as a gain. */
function coversPath(outer: string, pattern: string): boolean {
  return outer === ANY || outer === pattern || (outer.endsWith('/*') && pattern.startsWith(outer.slice(0, -1)));
}

function appsChanges({ path, before, after }: Edit): Change[] {
  if (after === undefined) {
    const text = say`${'apps'} is removed; its Applications are no longer synced, and what they deployed stays with its data`;
    return [{ area: 'access', effect: 'narrow', text }];
  }
  return ['repos', 'groups'].flatMap((key) => {
    const [was, is] = [textsAt(before, key), textsAt(after, key)];
    const change = (effect: Effect, verb: Phrase, entries: readonly string[]): Change[] =>
      entries.length > 0
        ? [{ area: 'access', effect, text: say`${formatPath([...path, key])} ${verb} ${listed(entries)}` }]
        : [];
    return [
      ...change(
        'widen',
        say`gains`,
        is.filter((entry) => !was.includes(entry)),
      ),
      ...change(
        'narrow',
        say`loses`,
        was.filter((entry) => !is.includes(entry)),
      ),
    ];
  });
}

/** The ClusterQueue is not in the repository, so nothing says whether it or the quota is the tighter. */
function queueChanges({ path, before, after }: Edit, context: Context): Change[] | undefined {
  const [was, is] = [before, after].map((queue) => textAt(queue, 'clusterQueue'));
  if (was === is) return valueRule('quota', (edit) => directionOf(edit, Number))({ path, before, after }, context);
  const bound = is === undefined ? say`the quota` : say`the ClusterQueue ${is} alone`;
  const waiting =
    was === undefined
      ? say`tasks that are already waiting start outside the queue`
      : say`tasks that wait in ${was} may wait until ${'maxPending'} fails them`;
  const text = say`${describeEdit({ path, before: was, after: is })}, so ${bound} limits the tasks' resources; ${waiting}`;
  return [unjudged('quota', text)];
}

function retentionEffect(edit: Edit): Effect | undefined {
  const amountOf = (value: unknown): number | undefined =>
    typeof value === 'number' ? value : parseDuration(textOf(value));
  const direction = directionOf(edit, amountOf);
  return direction && (direction === 'narrow' ? 'destroy' : 'neutral');
}

/** A pool or a provider matters once a caller is allowed it. */
function entryEffect({ path, before, after }: Edit): Verdict {
  return path.length === 2 && (before === undefined || after === undefined) ? 'neutral' : 'unjudged';
}

function poolEffect(edit: Edit): Verdict {
  // It only tells synth how much of the quota the runtime takes.
  if (edit.path[2] === 'overhead') return 'neutral';
  // Tasks are in the default pool even while it is not defined. A patch is not shown again when a caller gains its pool.
  return edit.path[1] === 'default' || at(edit.after, 'podPatch') ? 'unjudged' : entryEffect(edit);
}

/**
 * `allowedSecrets: ['*']` leaves out pull Secrets and those of shared services. So adding such a name beside a
 * pattern that matches it is a gain, though the list alone shows none.
 */
export function reservedSecretChanges({ before, after }: CallerPair, keys: LabelKeys): Change[] {
  const recorded = ({ namespaceObject }: CallerOutput): Ceilings | undefined =>
    namespaceObject && ceilingsOf(namespaceObject, keys);
  const [was, is] = [recorded(before), recorded(after)];
  if (!was || !is) return [];
  const ofServices = [...servicesOf(before, keys).values()].flatMap(secretsReadBy);
  const { allowedSecrets: earlier = ['*'] } = was;
  return [...new Set([...was.imagePullSecrets, ...ofServices])]
    .filter((name) => is.allowedSecrets?.includes(name) && !earlier.includes(name))
    .filter((name) => earlier.some((pattern) => matchesPattern(pattern, name)))
    .map((name) => ({
      area: 'access',
      effect: 'widen',
      text: say`runs can now read the Secret ${name}, which is a pull Secret or belongs to a shared service`,
    }));
}
