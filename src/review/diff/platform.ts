// Argo CD's objects, the ClusterRoles and the pruner.
import { groupBy, onceForEach } from '../../core/collections.js';
import { formatDuration } from '../../core/duration.js';
import { listAt, textOf } from '../../core/fields.js';
import { type Content, FOLDERS } from '../../core/folders.js';
import { POD_FILES } from '../../core/pruner-settings.js';
import { bundledFile } from '../../core/scripts.js';
import { flatMapAll, TYPES } from '../../manifests/manifest.js';
import { locate, type Output, type OutputNames, readCaller } from '../../manifests/output.js';
import type { TreeFile } from '../../manifests/tree.js';
import { platformOf } from '../fence/recorded.js';
import { listed, type Phrase, say, words } from '../phrase.js';
import { beyond, bindingsOf, formatSubject, rightsOf } from '../rbac.js';
import { ADMISSION_TYPES } from '../verify/admission.js';
import { argoOf, ownProjectsOf } from '../verify/argo-settings.js';
import { isValidCanaryPart } from '../verify/gate.js';
import { isAdded, misplacement } from '../verify/placement.js';
import { roleChanges } from './access.js';
import { admissionChanges } from './admission.js';
import { alertChanges } from './alerts.js';
import { type Change, type Effect, unjudged } from './change.js';
import type { Context } from './context.js';
import { describeEdit, type Edit, editsBetween, editsOutside, formatPath, isUnder } from './edits.js';
import { helperPodChanges } from './helper-pods.js';
import { withoutLabels } from './labels.js';
import { namespaceChanges } from './namespace.js';
import { contentOf, editsNotInterpreted, objectNotInterpreted, type Pair, pairsOf, titleOf } from './pairs.js';

const PERMITS = ['sourceRepos', 'destinations', 'clusterResourceWhitelist', 'namespaceResourceWhitelist'];

/** The fields of the canary that verify holds to one value. */
const OF_LISTENERS =
  /^spec\.(?:ingress|template\.spec\.containers$|template\.metadata\.labels\.app\.kubernetes\.io\/name$)/;

const changeOf = (effect: Effect, text: Phrase): Change => ({ area: 'platform', effect, text });

/** The fields of an ApplicationSet that verify holds to one form, or to the root Application's source. */
const OF_SETS =
  /^spec\.(?:generators|template\.metadata\.(?:name|labels)|template\.spec\.(?:project|ignoreDifferences))/;
const SETS_CHANGE = changeOf(
  'neutral',
  say`the ApplicationSets get the form of this release, and make the same Applications`,
);

export function platformChanges(before: Output, after: Output, context: Context): Change[] {
  const { installation } = after;
  const platform = platformOf(after);
  const ofCallers = new Set(
    [before, after].flatMap((output) => {
      const argo = argoOf(output);
      return argo ? [...output.callers.keys()].flatMap((namespace) => ownProjectsOf(namespace, argo)) : [];
    }),
  );
  const { rest, changes } = withoutLabels(pairsOf(before.common.manifests, after.common.manifests), context);
  const ofObjects = rest.flatMap((pair): Change[] => {
    const { type, name } = pair.manifest;
    // These follow from a caller's namespace and its `apps`, which are reported. verify holds them to those.
    if (type === TYPES.project && ofCallers.has(name))
      return editsNotInterpreted(pair, editsOutside(pair.edits, ['spec']));
    if (name === installation.names.handoverNamespace && !(pair.before && pair.after)) return [];
    const content = contentOf(pair.manifest, installation.keys);
    if (isAdded(pair.manifest, installation)) return [objectNotInterpreted(pair)];
    if (misplacement(pair.manifest, pair.after ? installation : before.installation))
      return [objectNotInterpreted(pair, content)];
    if (ADMISSION_TYPES.includes(type)) return admissionChanges(pair, before, after, context);
    if (type === TYPES.prometheusRule) return alertChanges(pair, context);
    if (isPrunerSecretsRole(pair, context)) {
      const text = say`${titleOf(pair)} takes over the pruner's rights to Secrets, and is bound only for callers that have a ${'server'}`;
      return [{ ...changeOf('neutral', text), callers: holdersOf(name, after) }];
    }
    if (type === TYPES.clusterRole || type === TYPES.role)
      return roleChanges(pair, type === TYPES.role ? [] : holdersOf(name, after));
    const isCanary = platform && pair.after && isValidCanaryPart(pair.after, installation, platform);
    if (!pair.before) return [isCanary ? canaryChange(pair) : addition(pair, content)];
    if (!pair.after && servedOwnObjects(pair, before, after))
      return [changeOf('neutral', say`no caller has ${'objects'} any more, so their project and ApplicationSet go`)];
    if (!pair.after || !content) return [objectNotInterpreted(pair, content)];
    if (type === TYPES.project) return projectChanges(pair);
    if (type === TYPES.namespace) return namespaceChanges(pair, context);
    return pair.edits.flatMap(
      (edit) =>
        (isCanary && context.isUpgrade && OF_LISTENERS.test(formatPath(edit.path)) ? canaryChange(pair) : undefined) ??
        (context.isUpgrade && type === TYPES.applicationSet && OF_SETS.test(formatPath(edit.path))
          ? SETS_CHANGE
          : undefined) ??
        prunerChanges(pair, edit, installation) ??
        helperPodChanges(edit, context) ??
        editsNotInterpreted(pair, [edit]),
    );
  });
  return [...changes, ...ofObjects];
}

/** What becomes of the objects themselves is reported with their callers. */
function servedOwnObjects({ manifest }: Pair, before: Output, after: Output): boolean {
  const isOfObjects = ({ path }: TreeFile): boolean => locate(path)?.part === FOLDERS.objects.name;
  return (
    [TYPES.project, TYPES.applicationSet].some((type) => argoOf(before)?.find(type, FOLDERS.objects) === manifest) &&
    ![...after.callers.values()].some((files) => files.some(isOfObjects))
  );
}

/** In an earlier release, the role that the pruner has in every caller's namespace held these rights. */
function isPrunerSecretsRole(
  { before, manifest }: Pair,
  { installation: { names }, roles, isUpgrade }: Context,
): boolean {
  if (!isUpgrade || before || manifest.type !== TYPES.clusterRole || manifest.name !== names.prunerSecrets)
    return false;
  return beyond(rightsOf(manifest), roles.get(names.pruner)?.[0] ?? []).length === 0;
}

/** The callers in whose namespaces a ClusterRole is bound. */
function holdersOf(role: string, output: Output): string[] {
  return (holdersIn(output).get(role) ?? []).map(({ name }) => name);
}

const holdersIn = onceForEach((output: Output) => {
  const grants = flatMapAll(output.callers.keys(), (namespace) => {
    const { name, manifests } = readCaller(output, namespace);
    return bindingsOf(manifests).map(({ role }) => ({ role, name }));
  });
  return groupBy(grants, ({ role }) => role);
});

function canaryChange(pair: Pair): Change {
  const text = say`the canary is set up; pods connect to it to check that their NetworkPolicies are in force`;
  return { ...changeOf('neutral', text), details: [titleOf(pair)] };
}

function addition(pair: Pair, content: Content | undefined): Change {
  const [binding] = bindingsOf([pair.manifest]);
  if (!binding) {
    if (!content) return objectNotInterpreted(pair);
    return { area: 'platform', effect: 'widen', text: say`${words(content.word)} are added`, details: [titleOf(pair)] };
  }
  const where =
    pair.manifest.type === TYPES.roleBinding ? say`${pair.manifest.namespace ?? ''}` : say`the whole cluster`;
  return changeOf(
    'widen',
    say`${listed(binding.subjects.map(formatSubject))} gains the role ${binding.role} in ${where}`,
  );
}

function projectChanges(pair: Pair): Change[] {
  const permits = (side: 'before' | 'after', list: string): string[] => {
    const entries = listAt(pair[side]?.body, 'spec', list).map((entry) => textOf(entry).replaceAll('"', ''));
    return entries.length === 0 && list === 'namespaceResourceWhitelist' ? ['every kind'] : entries;
  };
  const changes = PERMITS.flatMap((list) => {
    const [was, is] = [permits('before', list), permits('after', list)];
    const [gained, lost] = [is.filter((entry) => !was.includes(entry)), was.filter((entry) => !is.includes(entry))];
    const change = (effect: Effect, verb: Phrase, entries: readonly string[]): Change[] =>
      entries.length > 0 ? [changeOf(effect, say`in ${titleOf(pair)}, ${list} ${verb} ${listed(entries)}`)] : [];
    // An entry with "!" forbids, and so to lose one widens.
    const lostEffect = lost.some((entry) => entry.includes('!')) || is.includes('every kind') ? 'widen' : 'narrow';
    return [...change('widen', say`gains`, gained), ...change(lostEffect, say`loses`, lost)];
  });
  const others = editsOutside(pair.edits, ...PERMITS.map((list) => ['spec', list])).flatMap((edit) =>
    isUnder(edit, 'spec', 'description')
      ? changeOf('neutral', say`the description of ${titleOf(pair)} changes`)
      : editsNotInterpreted(pair, [edit]),
  );
  return [...changes, ...others];
}

function prunerChanges(pair: Pair, edit: Edit, { names }: OutputNames): Change[] | undefined {
  if (pair.manifest.name !== names.pruner) return undefined;
  if (isUnder(edit, 'spec', 'schedule')) return [changeOf('neutral', describeEdit(edit, say`${'pruner.schedule'}`))];
  if (
    [POD_FILES.program, POD_FILES.yamlParser].some(
      (file) => isUnder(edit, 'data', file) && edit.after === bundledFile(file),
    )
  )
    return [changeOf('neutral', say`the pruner gets the program of this release`)];
  const [was, is] = [edit.before, edit.after].map(jsonIn);
  if (!isUnder(edit, 'data', POD_FILES.settings) || was === undefined || is === undefined) return undefined;
  return editsBetween(was, is).map((setting) => {
    const growth = Number(setting.after) - Number(setting.before);
    const deletesLess = new Map([
      ['graceSeconds', growth > 0],
      ['maxDeletes', growth < 0],
      ['dryRun', growth > 0],
    ]);
    const effect = deletesLess.get(setting.path.join()) ? 'narrow' : 'widen';
    if (!deletesLess.has(setting.path.join()))
      return unjudged('platform', say`for the pruner, ${describeEdit(setting)}`);
    return changeOf(effect, describeEdit(asInConfig(setting)));
  });
}

function asInConfig({ path, before, after }: Edit): Edit {
  if (path[0] !== 'graceSeconds') return { path: ['pruner', ...path], before, after };
  const [was, is] = [before, after].map((value) => (typeof value === 'number' ? formatDuration(value) : value));
  return { path: ['pruner', 'grace'], before: was, after: is };
}

function jsonIn(text: unknown): unknown {
  try {
    return JSON.parse(textOf(text));
  } catch {
    return undefined;
  }
}
