// The admission policies must be those of this release, bound, and fed with the ceilings that each Namespace records.
import { ceilingAnnotations } from '../../core/admission/ceilings.js';
import { admissionObjects, handoverObjects } from '../../core/admission/policies.js';
import { onceForEach, remembered } from '../../core/collections.js';
import { at, canonical, fieldsAt } from '../../core/fields.js';
import { typeOf } from '../../core/kinds.js';
import { SYNC_WAVE } from '../../core/sync-options.js';
import { annotationOf, labelOf, type Manifest, ofType, syncOptionsOf, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output, systemNamespaceOf } from '../../manifests/output.js';
import { ceilingsOf, platformOf } from '../fence/recorded.js';
import { servicesOf } from '../fence/service-links.js';
import { argoOf, isNamed } from './argo-settings.js';
import { type Breach, breachAt, breachesAt, differs, type Finding, NO_ADMISSION } from './findings.js';
import type { Scope } from './scope.js';

export const ADMISSION_TYPES = [TYPES.admissionPolicy, TYPES.admissionBinding];

const keyOf = ({ type, name }: Pick<Manifest, 'type' | 'name'>): string => `${type} ${name}`;

const specsBySettings = new Map<string, Map<string, string>>();

/** The spec of each object that the output's own settings call for. */
const wantedBy = onceForEach((output: Output): ReadonlyMap<string, string> => {
  const [platform, argo] = [platformOf(output), argoOf(output)];
  if (!platform?.admission || !argo) return new Map();
  const { name, keys } = output.installation;
  const installation = { ...output.installation, argoNames: argo.names, namespacePrefix: argo.callerPrefix ?? '' };
  const settings = [name, keys.managed, argo.names.root, argo.callerPrefix, hasNamed(output)];
  const key = JSON.stringify([...settings, annotationOf(systemNamespaceOf(output), keys.runSettings)]);
  return remembered(specsBySettings, key, () => {
    const objects = [
      ...admissionObjects(installation, platform),
      ...(hasNamed(output) ? handoverObjects(installation) : []),
    ];
    return new Map(objects.map(({ kind, name, spec }) => [keyOf({ type: typeOf(kind), name }), canonical(spec)]));
  });
});

const hasNamed = (output: Output): boolean => [...output.callers.keys()].some((each) => isNamed(each, argoOf(output)));

const specText = onceForEach((body: object) => canonical(at(body, 'spec')));

/** The namespace in which named callers' syncs begin must come after the policy that guards their namespaces. */
function verifyGuard(output: Output): Breach[] {
  if (!hasNamed(output)) return [];
  const name = output.installation.names.handoverNamespace;
  const parts = inPart(output.common.manifests, 'platform').filter((each) => each.name === name);
  const waves = [TYPES.namespace, ...ADMISSION_TYPES].map((type) =>
    ofType(parts, type).map((each) => annotationOf(each, SYNC_WAVE) ?? '0'),
  );
  const witness = `the policy ${name} is not synced before the namespace of that name, so a sync can take a live namespace over`;
  return waves.join(' ') === '0 -1 -1' ? [] : [{ guarantee: 'admission', witness, place: output.folder }];
}

export function isAsGenerated(manifest: Manifest | undefined, output: Output): boolean {
  return manifest !== undefined && wantedBy(output).get(keyOf(manifest)) === specText(fieldsAt(manifest.body));
}

export function verifyAdmission(output: Output): Finding[] {
  const own = ofType(inPart(output.common.manifests, 'platform'), ...ADMISSION_TYPES);
  const wanted = wantedBy(output);
  const summary =
    'nothing keeps a server or an administrator to the fence and the ceilings, or from deleting Jobs and claims';
  return [
    ...verifyAdmissionObjects(output, own, output.folder),
    ...verifyGuard(output),
    ...own
      .filter((each) => !wanted.has(keyOf(each)))
      .map((each) => breachAt('admission', each, "it is not one of Paddock's, and can refuse anything in the cluster")),
    ...own
      .filter((each) => !syncOptionsOf(each).includes('Delete=false'))
      .map((each) => breachAt('admission', each, "it lacks Delete=false, so it goes with the platform's Application")),
    ...(platformOf(output)?.admission === false
      ? [{ guarantee: 'admission' as const, setting: NO_ADMISSION, summary }]
      : []),
  ];
}

/** `manifests` are those of the output or of a cluster, and `place` says which. */
export function verifyAdmissionObjects(output: Output, manifests: readonly Manifest[], place: string): Breach[] {
  const found = new Map(ofType(manifests, ...ADMISSION_TYPES).map((each) => [keyOf(each), each]));
  return [...wantedBy(output)].flatMap(([key, spec]): Breach[] => {
    const manifest = found.get(key);
    const name = key.replace(/^\S+ /, '');
    if (!manifest) {
      const witness = `the admission policy ${name} is ${key.startsWith(TYPES.admissionBinding) ? 'not bound' : 'missing'}`;
      return [{ guarantee: 'admission', witness, place }];
    }
    const witness = 'its spec is not the one that Paddock writes for these settings, so it may refuse less';
    return specText(fieldsAt(manifest.body)) === spec ? [] : [breachAt('admission', manifest, witness)];
  });
}

/** On a cluster, the Namespace is held to the ceilings that git records. */
export function verifyAdmitted({ caller, inGit = caller, installation: { name, keys } }: Scope): Breach[] {
  const { namespaceObject } = caller;
  const ceilings = inGit.namespaceObject && ceilingsOf(inGit.namespaceObject, keys);
  if (!namespaceObject || !ceilings) return [];
  const wanted = ceilingAnnotations(ceilings, servicesOf(inGit, keys).size > 0, keys);
  const found = fieldsAt(namespaceObject.body, 'metadata', 'annotations');
  const isBound = labelOf(namespaceObject, keys.installation) === name;
  return breachesAt('admission', namespaceObject, [
    ...(isBound ? [] : [`it lacks the label ${keys.installation}=${name}, so no admission policy binds it`]),
    ...Object.keys({ ...found, ...wanted })
      .filter((key) => key.startsWith(keys.admit))
      .flatMap((key) => differs(`its annotation ${key}, which the admission policies read,`, found[key], wanted[key])),
  ]);
}
