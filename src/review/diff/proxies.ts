// Allow lists, as the proxies' own configurations have them.
import { groupBy } from '../../core/collections.js';
import { at } from '../../core/fields.js';
import { FOLDERS } from '../../core/folders.js';
import type { LabelKeys } from '../../core/labels.js';
import { recordedValue } from '../../core/run-settings.js';
import { readJob } from '../../manifests/job.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, inPart, runSettingsOf } from '../../manifests/output.js';
import { ANY_HOST, entryCovers, hostsBeyond, hostsIn, SQUID_FILE, squidOf } from '../fence/squid.js';
import { listed, type Phrase, plain, say, words } from '../phrase.js';
import { type Change, unjudged } from './change.js';
import type { CallerPair, Context } from './context.js';
import { type Edit, editsOutside, isUnder } from './edits.js';
import { helperPodChanges } from './helper-pods.js';
import { editsNotInterpreted, type Pair } from './pairs.js';

function proxiesOf({ manifests }: CallerOutput): Manifest[] {
  return ofType(inPart(manifests, 'shared'), TYPES.configMap).filter(({ body }) => at(body, 'data', SQUID_FILE));
}

/** The hosts of these proxies that no proxy on the other side lets through. */
function hostsOnlyIn(proxies: readonly Manifest[], others: readonly Manifest[]): string[] {
  const hostsOf = (own: readonly Manifest[]): string[] => own.flatMap((proxy) => squidOf(proxy).hosts);
  // A task that learns must not hide what the lists of other tasks gain or lose.
  const theirs = hostsOf(others);
  return hostsBeyond(
    hostsOf(proxies).filter((host) => host !== ANY_HOST || !theirs.includes(ANY_HOST)),
    theirs.filter((host) => host !== ANY_HOST),
  );
}

function hostNames(hosts: readonly string[]): Phrase {
  return listed(hosts.map((host) => (host === ANY_HOST ? 'any public host (learn)' : host)));
}

export function allowListChanges(before: CallerOutput, after: CallerOutput, keys: LabelKeys): Change[] {
  const [was, is] = [proxiesOf(before), proxiesOf(after)];
  if (was.length + is.length === 0) return [];
  const staying = new Set(ofType(after.manifests, TYPES.job).map(({ name }) => name));
  const stillUsed = new Set(
    ofType(before.manifests, TYPES.job).flatMap((job) =>
      staying.has(job.name) ? [readJob(job.body, keys).proxy] : [],
    ),
  );
  const gained = hostsOnlyIn(is, was);
  // Any run may ask for a new list within maxNetwork. An existing list can only have been edited by hand.
  const ceiling = hostsIn(at(runSettingsOf(after.namespaceObject, keys), 'maxNetwork'));
  const inOldLists = new Set(
    is.flatMap((proxy) => (was.some(({ name }) => name === proxy.name) ? squidOf(proxy).hosts : [])),
  );
  const isWithin = (host: string): boolean =>
    !inOldLists.has(host) && ceiling.some((outer) => entryCovers(outer, host));
  const [within, beyond] = [gained.filter(isWithin), gained.filter((host) => !isWithin(host))];
  const edited = hostsOnlyIn(
    was.filter(({ name }) => stillUsed.has(name)),
    is,
  );
  const lost = hostsOnlyIn(was, is).filter((host) => !edited.includes(host));

  const change = (effect: Change['effect'], hosts: readonly string[], text: Change['text']): Change[] => {
    const link = { pods: 'limited pods', peer: plain(listed(hosts, 1)), ports: 'access by proxy', inbound: false };
    return hosts.length > 0
      ? [{ area: 'network', effect, text, ...(['widen', 'narrow'].includes(effect) && { link }) }]
      : [];
  };
  return [
    ...change('widen', beyond, say`allow lists gain ${hostNames(beyond)}`),
    ...change('neutral', within, say`allow lists gain ${hostNames(within)}, within ${'maxNetwork'}`),
    ...change('narrow', lost, say`allow lists lose ${hostNames(lost)}`),
    ...change(
      'ignored',
      edited,
      say`${hostNames(edited)} leave the lists of existing tasks, whose Jobs still ask for the old proxy`,
    ),
  ];
}

/** The names of the proxies that are on one side only. */
export function addedOrRemovedProxies(before: CallerOutput, after: CallerOutput): string[] {
  const names = groupBy([...proxiesOf(before), ...proxiesOf(after)], ({ name }) => name);
  return [...names].flatMap(([name, copies]) => (copies.length === 1 ? [name] : []));
}

/** For a proxy's ConfigMap, Service or Deployment. What its hosts and policies allow is reported elsewhere. */
export function proxyChanges(pair: Pair, caller: CallerPair, context: Context): Change[] {
  const { keys } = context.installation;
  const { before, after, manifest, edits } = pair;
  const configuration = [
    ['data', SQUID_FILE],
    ['metadata', 'annotations', keys.allow],
    ['spec', 'template', 'metadata', 'annotations', keys.configDigest],
  ];
  const rest = editsOutside(edits, ...configuration).filter((edit) => !followsSetting(edit, caller, keys));
  const changes = [
    ...rest.flatMap((edit) => helperPodChanges(edit, context) ?? editsNotInterpreted(pair, [edit])),
    ...(manifest.type === TYPES.configMap ? uninterpretedLines(pair) : []),
  ];
  if (before && after && rest.length === edits.length) return changes;
  const verb = before ? (after ? say`get a changed configuration` : say`are removed`) : say`are added`;
  return [
    ...changes,
    {
      area: 'network',
      effect: 'neutral',
      text: say`${words(FOLDERS.shared.holds.proxy.word)} ${verb}`,
      details: [say`${manifest.name}`],
    },
  ];
}

/** Whether the edit only carries out a change of `podLabels` or `podAnnotations`, which is reported by that name. */
function followsSetting(edit: Edit, { before, after }: CallerPair, keys: LabelKeys): boolean {
  const [, , , map, key] = edit.path;
  if (!isUnder(edit, 'spec', 'template', 'metadata') || key === undefined) return false;
  const [was, is] = [before, after].map(({ namespaceObject }) =>
    at(runSettingsOf(namespaceObject, keys), map === 'labels' ? 'podLabels' : 'podAnnotations', key),
  );
  return was !== is && is === (typeof edit.after === 'string' ? recordedValue(edit.after) : edit.after);
}

function uninterpretedLines({ before, after }: Pair): Change[] {
  if (!after) return [];
  const { settings, flaw } = squidOf(after);
  const had = before ? squidOf(before).settings : settings;
  const lines = [...settings.filter((line) => !had.includes(line)), ...had.filter((line) => !settings.includes(line))];
  const phrases = [
    ...(flaw ? [say`${flaw}`] : []),
    ...(lines.length > 0 ? [say`gains or loses ${listed(lines)}`] : []),
  ];
  return phrases.map((phrase) => unjudged('network', say`a proxy's configuration ${phrase}`, after.file.path));
}
