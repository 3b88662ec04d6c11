// The admission policies must be those of this release, bound, and fed with the ceilings that each Namespace records.
import { ceilingAnnotations } from '../../core/admission/ceilings.js';
import { admissionObjects } from '../../core/admission/policies.js';
import { at, canonical, fieldsAt } from '../../core/fields.js';
import { typeOf } from '../../core/kinds.js';
import { labelOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output } from '../../manifests/output.js';
import { ceilingsOf, platformOf } from '../fence/recorded.js';
import { servicesOf } from '../fence/service-links.js';
import { type Breach, breachAt, breachesAt, differs, type Finding, NO_ADMISSION } from './findings.js';
import type { Scope } from './scope.js';

export const ADMISSION_TYPES = [TYPES.admissionPolicy, TYPES.admissionBinding];

const keyOf = ({ type, name }: Pick<Manifest, 'type' | 'name'>): string => `${type} ${name}`;

/** The spec of each object that the output's own settings call for. */
function wantedBy(output: Output): Map<string, string> {
  const platform = platformOf(output);
  const objects = platform?.admission ? admissionObjects(output.installation, platform) : [];
  return new Map(objects.map(({ kind, name, spec }) => [keyOf({ type: typeOf(kind), name }), canonical(spec)]));
}

export function isAsGenerated(manifest: Manifest | undefined, output: Output): boolean {
  return manifest !== undefined && wantedBy(output).get(keyOf(manifest)) === canonical(at(manifest.body, 'spec'));
}

export function verifyAdmission(output: Output): Finding[] {
  const own = ofType(inPart(output.common.manifests, 'platform'), ...ADMISSION_TYPES);
  const wanted = wantedBy(output);
  const summary =
    'nothing keeps a server or an administrator to the fence and the ceilings, or from deleting Jobs and claims';
  return [
    ...verifyAdmissionObjects(output, own, output.folder),
    ...own
      .filter((each) => !wanted.has(keyOf(each)))
      .map((each) => breachAt('admission', each, "it is not one of Paddock's, and can refuse anything in the cluster")),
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
    return canonical(at(manifest.body, 'spec')) === spec ? [] : [breachAt('admission', manifest, witness)];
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
