// Paddock's output folder, understood from the manifests alone.
import { groupBy, onceForEach, remembered } from '../core/collections.js';
import { InputError, orNothing } from '../core/errors.js';
import { canonical, type Fields, fieldsAt, isFields } from '../core/fields.js';
import { BOOTSTRAP_FILE, type Folder, folderNamed } from '../core/folders.js';
import { isReservedKey, type LabelKeys, labelKeys, MANAGED_BY, managedLabels } from '../core/labels.js';
import { ObjectNames } from '../core/names.js';
import { Recent } from '../core/recent.js';
import { thisRelease } from '../core/scripts.js';
import { PASSING_HOOK } from '../core/sync-options.js';
import { printable } from '../core/text.js';
import {
  annotationOf,
  flatMapAll,
  labelOf,
  labelsOf,
  type Manifest,
  ofType,
  readManifests,
  TYPES,
} from './manifest.js';
import { loaded, type Tree, type TreeFile } from './tree.js';
import { parseDocuments } from './yaml.js';

export type Part = 'bootstrap' | Folder['name'];

export interface Location {
  readonly part: Part;
  /** The namespace of the caller that the folder belongs to. */
  readonly namespace?: string;
  readonly run?: string;
}

const locations = new Recent<Location | undefined>(50_000);

/** Undefined for a path that no Application reads. An Application does not look into subfolders. */
export function locate(path: string): Location | undefined {
  return remembered(locations, path, () => locationOf(path));
}

function locationOf(path: string): Location | undefined {
  if (path === BOOTSTRAP_FILE) return { part: 'bootstrap' };
  const [top, ...below] = path.split('/').slice(0, -1);
  const folder = folderNamed(top);
  return folder?.levels.length === below.length ? { part: folder.name, namespace: below[0], run: below[1] } : undefined;
}

export function inPart(manifests: readonly Manifest[], ...parts: readonly Part[]): Manifest[] {
  return manifests.filter(({ file }) => (parts as readonly unknown[]).includes(locate(file.path)?.part));
}

/** The name of the installation, and the label keys and object names that go with it. */
export interface OutputNames {
  readonly name: string;
  readonly keys: LabelKeys;
  readonly names: ObjectNames;
}

export function domainOf({ managed }: LabelKeys): string {
  return managed.slice(0, managed.indexOf('/'));
}

export interface Output {
  /** As it is shown in messages. */
  readonly folder: string;
  readonly installation: OutputNames;
  /** Files that belong to no caller, and the objects of those among them that Argo CD applies. */
  readonly common: { readonly files: Tree; readonly manifests: readonly Manifest[] };
  /** By namespace, and not yet parsed, so that a fleet can be read one caller at a time. */
  readonly callers: ReadonlyMap<string, Tree>;
}

/** Argo CD passes over a whole file that has this anywhere in it. */
export const SKIP_MARKER = '+argocd:skip-file-rendering';

export const isSkipped = onceForEach((bytes: Buffer) => bytes.includes(SKIP_MARKER));

/** The objects that Argo CD would take from these files. */
function readApplied(files: readonly TreeFile[]): Manifest[] {
  return readManifests(files.filter(({ path, bytes }) => locate(path) && !isSkipped(bytes)));
}

export function readOutput(tree: Tree, folder: string): Output {
  const callers = groupBy(tree, ({ path }) => locationOf(path)?.namespace ?? '');
  const files = callers.get('')?.map(loaded) ?? [];
  callers.delete('');
  const manifests = readApplied(files);
  const installation = installationOf(manifests) ?? installationOf(readApplied([...callers.values()][0] ?? []));
  if (!installation)
    throw InputError.at(folder, 'is not the output of paddock synth; run that, or name the right folder');
  return { folder, installation, common: { files, manifests }, callers };
}

function installationOf(manifests: readonly Manifest[]): OutputNames | undefined {
  const managed = manifests.filter((manifest) => labelOf(manifest, MANAGED_BY) === 'paddock');
  const domain = mostCommon(
    managed.flatMap((manifest) => [...labelsOf(manifest).keys()]),
    /^(.+)\/managed$/,
  );
  const name = mostCommon(
    managed.map((manifest) => manifest.name),
    /^(.+)-(?:system|view|debug|pruner|egress|fail-closed)$/,
  );
  return domain && name ? { name, keys: labelKeys(domain), names: new ObjectNames(name) } : undefined;
}

/** The majority decides, so that one edited object is reported, and not all the others. */
function mostCommon(texts: readonly string[], form: RegExp): string | undefined {
  const votes = groupBy(
    texts.flatMap((text) => form.exec(text)?.[1] ?? []),
    (found) => found,
  );
  return [...votes].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

/** All that the output holds for one namespace. */
export interface CallerOutput {
  /** Its name in the config. Without a Namespace that gives one, the name of its folder. */
  readonly name: string;
  readonly namespace: string;
  readonly namespaceObject: Manifest | undefined;
  readonly files: Tree;
  readonly manifests: readonly Manifest[];
  /** The hooks with which its syncs wait for the handover's guard. They never stay, and are not among `manifests`. */
  readonly guardWaits?: readonly Manifest[];
}

/** A file that is alike in `other`, the same caller in another output, shares its bytes and so is parsed once. */
export function readCaller({ installation, callers }: Output, namespace: string, other?: CallerOutput): CallerOutput {
  const known = new Map(other?.files.map(({ path, bytes }) => [path, bytes]));
  const files = (callers.get(namespace) ?? []).map((file): TreeFile => {
    const { path, place, regular, twin } = file;
    const theirs = known.get(path);
    const bytes = (twin && theirs) ?? file.bytes;
    return { path, place, regular, bytes: theirs?.equals(bytes) ? theirs : bytes };
  });
  const all = readApplied(files);
  const guardWaits = all.filter((each) => isWaitForGuard(each, installation));
  const manifests = guardWaits.length > 0 ? all.filter((each) => !isWaitForGuard(each, installation)) : all;
  const namespaceObject = ofType(inPart(manifests, 'callers'), TYPES.namespace).findLast(
    ({ name }) => name === namespace,
  );
  const name = annotationOf(namespaceObject, installation.keys.callerName) ?? namespace;
  return { name, namespace, namespaceObject, files, manifests, guardWaits };
}

function isWaitForGuard({ name, namespace, file, body }: Manifest, { names, keys }: OutputNames): boolean {
  if (namespace !== names.handoverNamespace) return false;
  const run = locate(file.path)?.run;
  const labels = { ...managedLabels(keys), ...(run && { [keys.run]: run }) };
  const metadata = { name, namespace, annotations: PASSING_HOOK, labels };
  // A module of the user's may label every object.
  const ours = Object.entries(fieldsAt(body, 'metadata', 'labels')).filter(([key]) =>
    isReservedKey(key, domainOf(keys)),
  );
  const found = { ...fieldsAt(body), metadata: { ...fieldsAt(body, 'metadata'), labels: Object.fromEntries(ours) } };
  return canonical(found) === canonical({ apiVersion: 'v1', kind: 'ConfigMap', metadata });
}

export function readCallers(output: Output, namespaces: Iterable<string> = output.callers.keys()): CallerOutput[] {
  return flatMapAll(namespaces, (namespace) => [readCaller(output, namespace)]);
}

/** Looks only where the name is written, so that a question about one caller does not parse a fleet. */
export function findCaller(output: Output, name: string): CallerOutput | undefined {
  const candidates = [...output.callers]
    .filter(([namespace, files]) => namespace === name || files.some(({ bytes }) => bytes.includes(name)))
    .map(([namespace]) => namespace);
  const found = readCallers(output, candidates).filter((caller) => caller.name === name && caller.namespaceObject);
  if (found.length > 1)
    throw InputError.at('', `${found.length} namespaces have the caller name ${name}; run paddock synth`);
  return found[0];
}

/** The objects of each run, by its id. */
export function runsOf({ manifests }: CallerOutput): Map<string, Manifest[]> {
  const runs = groupBy(manifests, ({ file }) => locate(file.path)?.run ?? '');
  runs.delete('');
  return runs;
}

export function systemNamespaceOf({ common, installation }: Output): Manifest | undefined {
  const namespaces = ofType(inPart(common.manifests, 'platform'), TYPES.namespace);
  return namespaces.find(({ name }) => name === installation.names.systemNamespace);
}

/** Callers with the same text share one value. */
const recordsByText = new Recent<Fields | undefined>();

/** What a Namespace records of the settings that govern runs. Undefined if that is missing, or is not a map. */
export function runSettingsOf(namespace: Manifest | undefined, keys: LabelKeys): Fields | undefined {
  const text = annotationOf(namespace, keys.runSettings) ?? '';
  return remembered(recordsByText, text, () => {
    const [first, ...more] = orNothing(() => parseDocuments(Buffer.from(text), '')) ?? [];
    return isFields(first?.value) && more.length === 0 ? first.value : undefined;
  });
}

/** The release that wrote the output, or undefined if this one did. A missing system Namespace is left to verify. */
export function otherRelease(output: Output): string | undefined {
  const namespace = systemNamespaceOf(output);
  const release = annotationOf(namespace, output.installation.keys.release);
  if (!namespace || release === thisRelease()) return undefined;
  return release === undefined ? 'an earlier release of Paddock' : `Paddock ${release}`;
}

/** Paddock's own containers differ between releases, so a release can prove only its own output. */
export function refuseOtherRelease(output: Output): void {
  const release = otherRelease(output);
  if (release === undefined) return;
  const problem = `is the output of ${printable(release)}, and Paddock ${thisRelease()} proves only its own`;
  throw InputError.at(output.folder, `${problem}; run paddock synth`);
}
