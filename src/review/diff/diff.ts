// What the difference between two outputs means.
import { unique } from '../../core/collections.js';
import { FOLDERS, PARAMS_FILE, PROGRAM_MARK } from '../../core/folders.js';
import { flatMapAll, isManifestFile, type Manifest } from '../../manifests/manifest.js';
import {
  type CallerOutput,
  locate,
  otherRelease,
  type Output,
  readCaller,
  readOutput,
  runSettingsOf,
  systemNamespaceOf,
} from '../../manifests/output.js';
import type { Tree, TreeFile } from '../../manifests/tree.js';
import type { WasInGit } from '../git/base.js';
import { say, words } from '../phrase.js';
import { admittedTypes } from '../verify/argo-settings.js';
import { type Breach, type Finding, GUARANTEES, isBreach } from '../verify/findings.js';
import { type Proof, proofOf } from '../verify/verify.js';
import { clusterRolesOf } from './access.js';
import { callerChanges } from './caller.js';
import { type Change, Entries, type Entry, notCompared, unjudged } from './change.js';
import { type CallerPair, type Context, nameOf } from './context.js';
import { handoversOf, identityChanges } from './identity.js';
import { selectedIn } from './labels.js';
import { LinkDiff } from './links.js';
import { NetworkDiff } from './network.js';
import { platformChanges } from './platform.js';

export interface Side {
  readonly tree: Tree;
  /** As it is shown in messages. */
  readonly folder: string;
  /** Set for a base that has a git history. */
  readonly wasInGit?: WasInGit;
}

/** `others` are changes that were found without the manifests. */
export function diff(base: Side, head: Side, others: readonly Change[] = []): Entry[] {
  const after = readOutput(head.tree, head.folder);
  const beforeFirstSynth: Output = { ...after, common: { files: [], manifests: [] }, callers: new Map() };
  const before = base.tree.some(isManifestFile) ? readOutput(base.tree, base.folder) : beforeFirstSynth;
  // A project that admits less, or another pool, can break a guarantee in the files of any caller.
  const touchesAll = differingFiles(before.common.files, after.common.files).length > 0;
  const changed = unique([...before.callers.keys(), ...after.callers.keys()]).filter(
    (namespace) =>
      touchesAll || differingFiles(before.callers.get(namespace) ?? [], after.callers.get(namespace) ?? []).length > 0,
  );

  const { installation } = after;
  const context: Context = {
    installation,
    platformSettings: runSettingsOf(systemNamespaceOf(after), installation.keys),
    isUpgrade: otherRelease(before) !== undefined && otherRelease(after) === undefined,
    ownKindsOf: (namespace) => admittedTypes(after, FOLDERS.objects, namespace),
    isSelected: selectedIn(after),
    now: Date.now() / 1000,
    wasInGit: base.wasInGit,
    network: new NetworkDiff(installation.keys),
    roles: clusterRolesOf([...before.common.manifests, ...after.common.manifests]),
  };
  // Another release's output is not verified, or its apparent breaches would hide the same ones in the new output.
  const [earlierProof, proof] = [before, after].map((output) =>
    otherRelease(output) === undefined ? proofOf(output) : undefined,
  );
  const entries = new Entries();
  const add = (changes: readonly Change[], callers?: readonly string[]): void => {
    for (const change of changes) entries.add(callers ? { ...change, callers } : change);
  };
  add([
    ...others,
    ...unprovedGuarantees(after),
    ...unrecordedSettings(systemNamespaceOf(before), before),
    ...newBreaches(proof?.ofPlatform() ?? [], () => earlierProof?.ofPlatform() ?? []),
    ...platformChanges(before, after, context),
    ...otherFiles(before.common.files, after.common.files),
  ]);

  // Only one caller is in memory at a time. Names and links concern several, so a little is kept for those.
  const links = new LinkDiff(before, after);
  const handovers = flatMapAll(changed, (namespace) => {
    const current = readCaller(after, namespace);
    const pair: CallerPair = { before: readCaller(before, namespace, current), after: current };
    const findings = findingsOf(current, proof);
    add(unrecordedSettings(pair.before.namespaceObject, before), [pair.before.name]);
    add(newBreaches(findings, () => findingsOf(pair.before, earlierProof)));
    add([...callerChanges(pair, context), ...otherFiles(pair.before.files, current.files)], [nameOf(pair)]);
    links.note(pair);
    return handoversOf(pair, findings, installation);
  });
  add([...identityChanges(handovers), ...links.changes()]);
  return entries.sorted();
}

function isAlike(was: TreeFile | undefined, file: TreeFile): boolean {
  if (was?.regular !== file.regular) return false;
  if (was.twin === file) return true;
  const [old, now] = [was.bytes, file.bytes];
  return old.equals(now) || unixText(old) === unixText(now);
}

function differingFiles(before: Tree, after: Tree): TreeFile[] {
  const old = new Map(before.map((file) => [file.path, file]));
  const changed = after.filter((file) => {
    const was = old.get(file.path);
    old.delete(file.path);
    return !isAlike(was, file);
  });
  return [...changed, ...old.values()];
}

/** A checkout may have CRLF where git has LF. */
function unixText(bytes: Buffer): string {
  return bytes.toString('latin1').replaceAll('\r\n', '\n');
}

function otherFiles(before: Tree, after: Tree): Change[] {
  return differingFiles(before, after)
    .filter(
      (file) => file.path !== PROGRAM_MARK && !(file.path.endsWith(`/${PARAMS_FILE}`) && locate(file.path)?.namespace),
    )
    .filter((file) => !isManifestFile(file) || !locate(file.path))
    .map(({ path }) => unjudged('platform', say`files change that are not manifests of any Application`, path));
}

function findingsOf(caller: CallerOutput, proof: Proof | undefined): Finding[] {
  return proof && caller.files.length > 0 ? proof.ofCaller(caller) : [];
}

/** The guarantees that are broken after the change, and were not broken in that way before it. */
function newBreaches(findings: readonly Finding[], findingsBefore: () => Finding[]): Change[] {
  const key = ({ guarantee, caller, witness, rule }: Breach): string =>
    JSON.stringify([guarantee, caller, witness, rule]);
  const now = findings.filter(isBreach);
  const earlier = new Set(now.length > 0 ? findingsBefore().filter(isBreach).map(key) : []);
  return now
    .filter((breach) => !earlier.has(key(breach)))
    .map(({ guarantee, witness, place, rule, caller }) => ({
      area: 'security',
      effect: 'widen',
      text: say`breaks the guarantee "${words(GUARANTEES[guarantee])}", since ${witness}`,
      details: [rule ? say`${place} (${rule})` : say`${place}`],
      callers: caller ? [caller] : [],
    }));
}

function unprovedGuarantees(after: Output): Change[] {
  const release = otherRelease(after);
  if (release === undefined) return [];
  return [
    notCompared(say`${after.folder} is the output of ${release}, so no guarantee is proved; run ${'paddock synth'}`),
  ];
}

function unrecordedSettings(namespace: Manifest | undefined, before: Output): Change[] {
  if (!namespace || runSettingsOf(namespace, before.installation.keys)) return [];
  const text = say`the base does not record its ceilings, pools and other settings for runs, so a change to them cannot be seen; compare the two configs yourself`;
  return [notCompared(text)];
}
