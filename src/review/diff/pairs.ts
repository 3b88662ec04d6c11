import { posix } from 'node:path';
import { groupBy, unique } from '../../core/collections.js';
import { type Content, folderNamed, FOLDERS } from '../../core/folders.js';
import { typeOf } from '../../core/kinds.js';
import { type LabelKeys, MANAGED_BY } from '../../core/labels.js';
import { labelOf, type Manifest, TYPES } from '../../manifests/manifest.js';
import { locate, type Location } from '../../manifests/output.js';
import { type Phrase, say, words } from '../phrase.js';
import { type Area, type Change, unjudged } from './change.js';
import { describeEdit, type Edit, editsBetween } from './edits.js';

/** An object that is added, removed or edited. */
export interface Pair {
  readonly before: Manifest | undefined;
  readonly after: Manifest | undefined;
  /** The later of the two. */
  readonly manifest: Manifest;
  readonly location: Location;
  /** Empty unless it is there on both sides. */
  readonly edits: readonly Edit[];
}

/** Matches objects by folder and identity, so that moving one between the files of a folder is no change. */
export function pairsOf(before: readonly Manifest[], after: readonly Manifest[]): Pair[] {
  const identity = ({ file, type, namespace, name }: Manifest): string =>
    JSON.stringify([posix.dirname(file.path), type, namespace, name]);
  // A file that is alike on both sides is parsed once.
  const without = (own: readonly Manifest[], others: readonly Manifest[]): Manifest[] => {
    const paths = new Map(others.map(({ body, file }) => [body, file.path]));
    return own.filter(({ body, file }) => paths.get(body) !== file.path);
  };
  const [old, current] = [groupBy(without(before, after), identity), groupBy(without(after, before), identity)];
  return unique([...old.keys(), ...current.keys()]).flatMap((key) => {
    // Of several copies the last one counts, so those are matched first.
    const [earlier, later] = [old.get(key)?.toReversed() ?? [], current.get(key)?.toReversed() ?? []];
    return (later.length >= earlier.length ? later : earlier).flatMap((copy, index): Pair[] => {
      const [was, is] = [earlier[index], later[index]];
      const edits = was && is ? editsBetween(was.body, is.body) : [];
      const location = locate(copy.file.path);
      if (!location || (was && is && edits.length === 0)) return [];
      return [{ before: was, after: is, manifest: is ?? copy, location, edits }];
    });
  });
}

const AREAS: Record<string, Area> = {
  [TYPES.policy]: 'network',
  [TYPES.roleBinding]: 'access',
  [TYPES.role]: 'access',
  [TYPES.account]: 'access',
  [TYPES.quota]: 'quota',
  [TYPES.limitRange]: 'quota',
  [TYPES.claim]: 'storage',
  [TYPES.job]: 'run',
  [TYPES.namespace]: 'caller',
};

export function editsNotInterpreted(pair: Pair, edits: readonly Edit[]): Change[] {
  return edits.map((edit) =>
    unjudged(areaOf(pair), say`in ${titleOf(pair)}, ${describeEdit(edit)}`, pair.manifest.file.path),
  );
}

/** Shows no value, since the object may be a Secret. */
export function objectNotInterpreted(pair: Pair, content?: Content): Change {
  const { kind, name, file } = pair.manifest;
  const title = kind === '' ? say`a document without a kind` : say`${`${kind} ${name}`}`;
  const verb = pair.before ? (pair.after ? say`changes` : say`is removed`) : say`is added`;
  const among = content ? say`among the ${words(content.word)}, ` : [];
  return unjudged(areaOf(pair), say`${among}${title} ${verb}`, file.path);
}

function areaOf({ location, manifest: { type } }: Pair): Area {
  if (location.namespace === undefined) return 'platform';
  return (Object.hasOwn(AREAS, type) && AREAS[type]) || 'security';
}

/** Leaves out names that differ from caller to caller, so that one change to many reads the same for each. */
export function titleOf({ manifest: { kind, name }, location }: Pair): Phrase {
  if (location.part === 'shared' || location.part === 'runs') return say`a ${kind}`;
  return name === location.namespace ? say`the ${kind}` : say`${`${kind} ${name}`}`;
}

const { proxy, service } = FOLDERS.shared.holds;

/** Its entry in the table of folders. Undefined for one of a caller's `objects`, or one added through the library. */
export function contentOf(manifest: Manifest, keys: LabelKeys): Content | undefined {
  const part = locate(manifest.file.path)?.part;
  if (labelOf(manifest, MANAGED_BY) !== 'paddock' || part === 'objects') return undefined;
  const folder = part === 'bootstrap' ? FOLDERS.argocd : folderNamed(part);
  const [ofProxy, ofService] = [keys.proxy, keys.service].map((key) => labelOf(manifest, key) !== undefined);
  return Object.values<Content>(folder?.holds ?? {}).find(
    (content) =>
      typeOf(content.kind) === manifest.type &&
      isProxyPart(content) === ofProxy &&
      (ofService || !isServicePart(content)),
  );
}

// A proxy and a service are several objects each, which the table of folders calls by one word.
export const isProxyPart = (content: Content | undefined): boolean => content?.word === proxy.word;
export const isServicePart = (content: Content | undefined): boolean => content?.word === service.word;
