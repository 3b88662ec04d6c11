// What the difference between two outputs means.
import { PROGRAM_MARK } from '../../core/folders.js';
import { unique } from '../collections.js';
import type { WasInGit } from '../git/history.js';
import { isManifestFile } from '../../manifests/manifest.js';
import { type CallerOutput, locate, type Output, readCallers, readOutput } from '../../manifests/output.js';
import { runSettingsOf, systemNamespaceOf } from '../../manifests/recorded.js';
import { otherRelease } from '../../manifests/release.js';
import type { Tree, TreeFile } from '../../manifests/tree.js';
import { say, words } from '../phrase.js';
import { admittedTypes } from '../verify/argocd.js';
import { type Breach, type Finding, GUARANTEES, isBreach } from '../verify/findings.js';
import { verify } from '../verify/verify.js';
import { clusterRolesOf } from './access.js';
import { type CallerPair, nameOf } from './caller-pair.js';
import { callerChanges } from './caller.js';
import { type Change, type Entry, entriesOf } from './change.js';
import type { Context } from './context.js';
import { identityChanges } from './identity.js';
import { NetworkDiff } from './network.js';
import { notInterpreted } from './pairs.js';
import { platformChanges } from './platform.js';
import { unprovedGuarantees, unrecordedSettings } from './unknown.js';

export interface Side {
  readonly tree: Tree;
  /** As it is shown in messages. */
  readonly folder: string;
  /** Of a base that has a history. */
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
  const [current, earlier] = [readCallers(after, changed), readCallers(before, changed)];
  const callerPairs = earlier.map((caller, index): CallerPair => ({
    before: caller,
    after: current[index] ?? caller,
  }));

  const { installation } = after;
  const context: Context = {
    installation,
    platformSettings: runSettingsOf(systemNamespaceOf(after), installation.keys),
    isUpgrade: otherRelease(before) !== undefined && otherRelease(after) === undefined,
    ownKinds: admittedTypes(after).get('objects') ?? [],
    now: Date.now() / 1000,
    wasInGit: base.wasInGit,
    network: new NetworkDiff(installation.keys),
    roles: clusterRolesOf([...before.common.manifests, ...after.common.manifests]),
  };
  const findings = findingsOf(after, current);
  return entriesOf([
    ...others,
    ...unprovedGuarantees(after),
    ...unrecordedSettings(before, earlier),
    ...newBreaches(findings, () => findingsOf(before, earlier)),
    ...identityChanges(callerPairs, findings, installation),
    ...platformChanges(before, after, context),
    ...otherFiles(before.common.files, after.common.files),
    ...callerPairs.flatMap((each) =>
      [...callerChanges(each, context), ...otherFiles(each.before.files, each.after.files)].map((change) => ({
        ...change,
        callers: [nameOf(each)],
      })),
    ),
  ]);
}

function differingFiles(before: Tree, after: Tree): TreeFile[] {
  const old = new Map(before.map((file) => [file.path, file]));
  const changed = after.filter(({ path, regular, bytes }) => {
    const was = old.get(path);
    old.delete(path);
    return !(was?.regular === regular && (was.bytes === bytes || unixText(was.bytes) === unixText(bytes)));
  });
  return [...changed, ...old.values()];
}

/** A checkout may have CRLF where git has LF. */
function unixText(bytes: Buffer): string {
  return bytes.toString('latin1').replaceAll('\r\n', '\n');
}

function otherFiles(before: Tree, after: Tree): Change[] {
  return differingFiles(before, after)
    .filter((file) => file.path !== PROGRAM_MARK && (!isManifestFile(file) || !locate(file.path)))
    .map(({ path }) => notInterpreted('platform', say`files change that are no manifests of an Application`, path));
}

/** In the output of another release, what looks like a breach must not excuse the same one in this release's. */
function findingsOf(output: Output, callers: readonly CallerOutput[]): Finding[] {
  if (otherRelease(output) !== undefined) return [];
  return verify(
    output,
    callers.filter(({ files }) => files.length > 0),
  );
}

/** Whatever the entries say of its parts, a change that breaks a guarantee says so first. */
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
