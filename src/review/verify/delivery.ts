// The other guarantees are proved of the objects as they are written. These are the ways in which Argo CD or the API
// server would apply something else.
import { posix } from 'node:path';
import { groupBy, onceForEach } from '../../core/collections.js';
import { orNothing } from '../../core/errors.js';
import { at, canonical, type Fields, fieldsAt, listAt } from '../../core/fields.js';
import { PARAMS_FILE } from '../../core/folders.js';
import { COMPARE_OPTIONS, SYNC_OPTIONS, SYNC_WAVE } from '../../core/sync-options.js';
import {
  annotationOf,
  isCustomKind,
  isManifestFile,
  type Manifest,
  ofType,
  syncOptionsIn,
  syncOptionsOf,
  TYPES,
} from '../../manifests/manifest.js';
import {
  type CallerOutput,
  inPart,
  isSkipped,
  locate,
  type OutputNames,
  type Part,
  SKIP_MARKER,
} from '../../manifests/output.js';
import type { Tree, TreeFile } from '../../manifests/tree.js';
import { podOf, podsIn } from '../../manifests/workloads.js';
import { parseDocuments } from '../../manifests/yaml.js';
import { LABEL_KEY, LABEL_VALUE, OBJECT_NAME } from '../network/policy-schema.js';
import { isUnmodelledPolicy } from '../network/policy.js';
import type { Admits } from './argo-settings.js';
import { ADDED, type Breach, breachAt, breachesAt, type Exception, type Finding, unknownFields } from './findings.js';
import { verifyGates } from './gate.js';
import { ownObjectFlaws } from './own-objects.js';
import { isAdded, misplacement } from './placement.js';
import type { Scope } from './scope.js';

const TOOL_FILE = /^(?:kustomization\.ya?ml|Kustomization|Chart\.yaml|\.argocd-source.*|.*\.jsonnet)$/;
const ARGOCD_ANNOTATIONS = [SYNC_WAVE, SYNC_OPTIONS, COMPARE_OPTIONS, 'argocd.argoproj.io/manifest-generate-paths'];
const HARMLESS_SYNC_OPTIONS = [
  'Prune=false',
  'Delete=false',
  'ServerSideApply=true',
  'SkipDryRunOnMissingResource=true',
];
const BODY_FIELDS: Record<string, readonly string[]> = {
  [TYPES.account]: ['automountServiceAccountToken', 'imagePullSecrets'],
  [TYPES.clusterRole]: ['rules'],
  [TYPES.role]: ['rules'],
  [TYPES.clusterRoleBinding]: ['roleRef', 'subjects'],
  [TYPES.roleBinding]: ['roleRef', 'subjects'],
  [TYPES.configMap]: ['data'],
};
/** With other fields a claim can take over any volume, and a Service any address. */
const CLAIM_FIELDS = ['accessModes', 'resources', 'storageClassName'];
const SPEC_FIELDS: Record<string, readonly string[]> = {
  [TYPES.service]: ['ports', 'selector', 'clusterIP'],
  [TYPES.claim]: CLAIM_FIELDS,
};

export function verifyFiles(files: Tree): Breach[] {
  return files.flatMap((file) => {
    const witness = fileFlaw(file);
    return witness ? [{ guarantee: 'delivery', witness, place: file.place }] : [];
  });
}

/** An ApplicationSet reads these. With a list in one, it would make no Application for anyone. */
export function verifyParams({ name, files }: CallerOutput): Breach[] {
  const wanted = canonical([{ caller: name }]);
  const isRight = ({ bytes, place }: TreeFile): boolean =>
    canonical(orNothing(() => parseDocuments(bytes, place).map(({ value }) => value))) === wanted;
  return files
    .filter((file) => posix.basename(file.path) === PARAMS_FILE && !isRight(file))
    .map(({ place }) => ({ guarantee: 'delivery', witness: "this file must hold only its caller's name", place }));
}

function fileFlaw(file: TreeFile): string | undefined {
  if (!file.regular) return 'Argo CD follows this link or submodule to something that was not verified';
  if (TOOL_FILE.test(posix.basename(file.path)))
    return 'this file makes Argo CD render the folder with a tool, or from elsewhere';
  if (!isManifestFile(file)) return undefined;
  if (!locate(file.path)) return 'no Application reads this file';
  return isSkipped(file.bytes) ? `Argo CD skips this whole file, since it holds ${SKIP_MARKER}` : undefined;
}

export function verifyObjects(manifests: readonly Manifest[], installation: OutputNames, admits: Admits): Finding[] {
  const copies = groupBy(
    manifests,
    ({ type, namespace, name }) => `${type} ${type === TYPES.namespace ? '' : namespace} ${name}`,
  );
  return [
    ...manifests.flatMap((manifest) => judgeObject(manifest, installation, admits)),
    ...[...copies.values()].flatMap(([first, ...others]) =>
      others.map((other) =>
        breachAt('delivery', other, `it is also in ${first.file.path}, and only one of the two is applied`),
      ),
    ),
  ];
}

function judgeObject(manifest: Manifest, installation: OutputNames, admits: Admits): Finding[] {
  const { type, name, file } = manifest;
  const part = locate(file.path)?.part;
  const unlessFlawed = (flaws: readonly string[], ...exceptions: Omit<Exception, 'guarantee'>[]): Finding[] => {
    if (flaws.length > 0) return breachesAt('delivery', manifest, flaws);
    if (admits(manifest)) return exceptions.map((each) => ({ guarantee: 'delivery', ...each }));
    const witness = 'the project of its folder does not admit its kind, so Argo CD syncs nothing of the folder';
    return [breachAt('delivery', manifest, witness)];
  };
  if (part === 'objects') {
    const flaws = [...ownObjectFlaws(manifest, installation), ...metadataFlaws(manifest)];
    if (type === TYPES.localQueue) return unlessFlawed(flaws);
    const key = posix.parse(file.path).name.replace(/^object-/, '');
    return unlessFlawed(flaws, { setting: `objects.${key}`, summary: `what the ${type} ${name} does is not verified` });
  }
  if (isAdded(manifest, installation)) {
    const summary = `the ${type} ${name} is added to ${part}/${caveatOf(manifest, part)}`;
    return unlessFlawed([...metadataFlaws(manifest), ...claimTemplateFlaws(manifest)], { setting: ADDED, summary });
  }
  // The projects are held to all of Paddock's kinds, whether or not a folder has one.
  return breachesAt('delivery', manifest, objectFlaws(manifest, installation));
}

function caveatOf(manifest: Manifest, part: Part | undefined): string {
  if (isCustomKind(manifest)) return '; what its controller does is not verified';
  return part === 'platform' && podOf(manifest) ? '; no policy and no ceiling limits its pods there' : '';
}

/** Only a StatefulSet has such templates. */
function claimTemplateFlaws({ body }: Manifest): string[] {
  return listAt(body, 'spec', 'volumeClaimTemplates').flatMap((claim) =>
    unknownFields(at(claim, 'spec'), 'spec.volumeClaimTemplates[].spec.', CLAIM_FIELDS),
  );
}

export function unmodelledFlaw({ apiVersion }: Manifest): string {
  return `it is a kind of policy (${apiVersion}) that is not modelled, and may allow anything`;
}

function objectFlaws(manifest: Manifest, installation: OutputNames): string[] {
  if (isUnmodelledPolicy(manifest)) return [unmodelledFlaw(manifest)];
  const misplaced = misplacement(manifest, installation);
  if (misplaced) return [`it ${misplaced}`];

  const { type, body } = manifest;
  const specFields = SPEC_FIELDS[type];
  return [
    ...unknownFields(body, '', ['apiVersion', 'kind', 'metadata', ...(BODY_FIELDS[type] ?? ['spec'])]),
    ...(specFields ? unknownFields(at(body, 'spec'), 'spec.', specFields) : []),
    ...metadataFlaws(manifest),
  ];
}

function metadataFlaws({ name, body }: Manifest): string[] {
  const metadata = at(body, 'metadata');
  return [
    ...(OBJECT_NAME.test(name) ? [] : ['the API server refuses its name']),
    ...unknownFields(metadata, 'metadata.', ['name', 'namespace', 'labels', 'annotations']),
    ...annotationFlaws(fieldsAt(metadata, 'annotations')),
    ...labelFlaws(fieldsAt(metadata, 'labels')),
  ];
}

const labelFlaws = onceForEach((labels: Fields) =>
  refusals(labels, (key, value) => LABEL_KEY.test(key) && LABEL_VALUE.test(value)),
);

const annotationFlaws = onceForEach((annotations: Fields) => {
  const instructions = Object.keys(annotations).filter(
    (key) => /^(?:argocd\.argoproj\.io|helm\.sh)\//.test(key) && !ARGOCD_ANNOTATIONS.includes(key),
  );
  const options = syncOptionsIn(annotations).filter((option) => !HARMLESS_SYNC_OPTIONS.includes(option));
  return [
    ...[...instructions, ...options].map((instruction) => `${instruction} changes whether or how Argo CD applies it`),
    ...refusals(annotations, (key) => LABEL_KEY.test(key.toLowerCase())),
  ];
});

function refusals(map: Fields, fits: (key: string, value: string) => boolean): string[] {
  return Object.entries(map)
    .filter(([key, value]) => typeof value !== 'string' || !fits(key, value))
    .map(([key]) => `the API server refuses its label or annotation ${key}`);
}

/** No pod may exist before the policies do, or after they have gone, and no volume may go with its file. */
export function verifyOrder(scope: Scope): Finding[] {
  const { caller } = scope;
  const { names, keys } = scope.installation;
  const own = inPart(caller.manifests, 'callers');
  const [policies, accounts] = [ofType(own, TYPES.policy), ofType(own, TYPES.account)];
  const waveOf = (manifest: Manifest): number =>
    Number(/^[-+]?\d+$/.exec(annotationOf(manifest, SYNC_WAVE) ?? '')?.[0] ?? 0);
  const fence = [names.ingressPolicy, names.egressPolicy, names.proxyIngressPolicy, names.backstopPolicy];
  const mustStay = [...ofType(own, TYPES.namespace), ...policies.filter(({ name }) => fence.includes(name))];
  const pods = podsIn(caller.manifests);
  const flag = (manifests: readonly Manifest[], witness: string): Breach[] =>
    manifests.map((manifest) => breachAt('delivery', manifest, witness));

  return [
    ...flag(
      accounts.filter((account) => policies.some((policy) => waveOf(policy) >= waveOf(account))),
      'it is not in a later sync wave than the policies, so a pod can start before they exist',
    ),
    ...flag(
      pods
        .filter(({ serviceAccountName }) => !accounts.some(({ name }) => name === serviceAccountName))
        .map(({ manifest }) => manifest),
      `its pods use none of the caller's accounts, such as ${names.taskAccount}, so they can start before the policies exist`,
    ),
    ...flag(
      pods.filter(({ labels }) => !labels.has(keys.managed)).map(({ manifest }) => manifest),
      `its pods lack the label ${keys.managed}, so their labels may not be those that the policies select on`,
    ),
    ...verifyGates(scope),
    ...flag(
      mustStay.filter((each) => !syncOptionsOf(each).includes('Delete=false')),
      'it lacks Delete=false, so it goes when the caller leaves git, while its pods and claims are still there',
    ),
    ...flag(
      inPart(ofType(caller.manifests, TYPES.claim), 'shared', 'objects').filter((claim) =>
        ['Prune=false', 'Delete=false'].some((option) => !syncOptionsOf(claim).includes(option)),
      ),
      'it lacks the sync options Prune=false,Delete=false, so Argo CD deletes it with its data when it leaves git',
    ),
  ];
}
