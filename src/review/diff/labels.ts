// Labels and annotations that are not Paddock's own. The cluster decides what one does, so most cannot be judged.
import { groupBy, remembered } from '../../core/collections.js';
import { canonical, isFields } from '../../core/fields.js';
import { isReservedKey, type LabelKeys } from '../../core/labels.js';
import { readManifests, TYPES } from '../../manifests/manifest.js';
import { domainOf, locate, type Output } from '../../manifests/output.js';
import { type Phrase, say } from '../phrase.js';
import { type Area, type Change, unjudged } from './change.js';
import type { Context } from './context.js';
import { describeEdit, type Edit } from './edits.js';
import { contentOf, type Pair } from './pairs.js';

/** Names that say whose something is, or who pays for it. */
const DESCRIBES =
  /^(?:cost-?(?:cent(?:er|re)|code)|billing(?:-?(?:code|id))?|budget|business-?unit|department|division|team|squad|owner|maintainer|contact|description|documentation|runbook)$/;

/** The domains of Kubernetes itself, and of meshes, network plugins, policy engines and clouds' webhooks. */
const READERS =
  'kubernetes.io k8s.io x-k8s.io istio.io linkerd.io kuma.io hashicorp.com dapr.io cilium.io projectcalico.org antrea.io ovn.org cncf.io kyverno.io gatekeeper.sh clastix.io cattle.io openshift.io argoproj.io karpenter.sh amazonaws.com k8s.aws gke.io google.com azure.com workload.identity'.split(
    ' ',
  );

function isKnownToBeRead(key: string): boolean {
  const domain = `.${key.slice(0, Math.max(0, key.indexOf('/')))}`;
  return key === 'istio-injection' || READERS.some((reader) => domain.endsWith(`.${reader}`));
}

function isDescriptive(key: string): boolean {
  const name = key.slice(key.indexOf('/') + 1);
  return DESCRIBES.test(name.toLowerCase().replaceAll('_', '-')) && !isKnownToBeRead(key);
}

/** Whether any selector in the output names a label. Another caller's may, as in the half of a link. */
export function selectedIn({ common, callers }: Output): Context['isSelected'] {
  const known = new Map<string, boolean>();
  return (key) =>
    remembered(known, key, () => {
      const word = new RegExp(`(?<![\\w./-])${key.replace(/\W/g, '\\$&')}(?![\\w./-])`);
      const selects = (value: unknown): boolean =>
        Array.isArray(value)
          ? value.some(selects)
          : isFields(value) &&
            Object.entries(value).some(([field, entry]) =>
              /selectors?$/i.test(field) && field !== 'nodeSelector' ? word.test(canonical(entry)) : selects(entry),
            );
      return [common.files, ...callers.values()].some((files) =>
        files.some(
          (file) =>
            locate(file.path) && file.bytes.includes(key) && readManifests([file]).some(({ body }) => selects(body)),
        ),
      );
    });
}

/** The edit's path ends in the key, and the part before that says whether it is a label. */
export function labelChange(area: Area, edit: Edit, { isSelected }: Context, subject?: Phrase): Change {
  const [map = '', key = ''] = edit.path.slice(-2);
  const text = describeEdit(edit, subject);
  if (isKnownToBeRead(key)) return unjudged(area, say`${text}, which a webhook, a mesh or a policy is known to read`);
  if (!isDescriptive(key)) return unjudged(area, text);
  if (/labels$/i.test(map) && isSelected(key))
    return unjudged(area, say`${text}, and a selector in the output reads it`);
  return { area, effect: 'neutral', text };
}

/** Takes such edits out of the pairs, and makes one change of each, however many objects have it. */
export function withoutLabels(pairs: readonly Pair[], context: Context): { rest: Pair[]; changes: Change[] } {
  const taken = pairs.map((pair) => ({
    pair,
    edits: pair.edits.filter((edit) => isFreeKey(pair, edit, context.installation.keys)),
  }));
  const rest = taken.flatMap(({ pair, edits }): Pair[] => {
    if (edits.length === 0) return [pair];
    return edits.length < pair.edits.length
      ? [{ ...pair, edits: pair.edits.filter((each) => !edits.includes(each)) }]
      : [];
  });
  const alike = groupBy(
    taken.flatMap(({ pair, edits }) => edits.map((edit) => ({ pair, edit }))),
    ({ edit }) => canonical(edit),
  );
  const changes = [...alike.values()].map((group): Change => {
    const { edit } = group[0];
    const [, map, key = ''] = edit.path;
    if (group.every(({ pair }) => pair.manifest.type === TYPES.namespace && pair.location.part === 'callers')) {
      const setting = map === 'labels' ? 'namespaceLabels' : 'namespaceAnnotations';
      return labelChange('caller', { ...edit, path: [setting, key] }, context);
    }
    const subject = map === 'labels' ? say`the label ${key}` : say`the annotation ${key}`;
    const change = labelChange('platform', edit, context, subject);
    const details = group.map(({ pair }) => say`${pair.manifest.kind}`);
    return { ...change, text: say`${change.text}, on objects of these kinds`, details };
  });
  return { rest, changes };
}

function isFreeKey({ manifest }: Pair, { path }: Edit, keys: LabelKeys): boolean {
  const [top, map, key] = path;
  if (top !== 'metadata' || key === undefined || path.length > 3) return false;
  if (isReservedKey(key, domainOf(keys))) return false;
  if (map !== 'annotations') return map === 'labels';
  // An account's annotations give it a role in a cloud, and no value of a user's own object is shown.
  return isDescriptive(key) || (manifest.type !== TYPES.account && contentOf(manifest, keys) !== undefined);
}
