import { POD_SECURITY } from '../../core/labels.js';
import { labelOf, type Manifest } from '../../manifests/manifest.js';
import { type Breach, breachAt } from './findings.js';

const CONSEQUENCE = "a pod can be privileged, or use the host's network, where no policy applies";

export function verifyPodSecurity(namespace: Manifest | undefined, folder: string): Breach[] {
  if (!namespace)
    return [{ guarantee: 'pod-security', witness: `there is no Namespace, so ${CONSEQUENCE}`, place: folder }];
  const level = labelOf(namespace, POD_SECURITY);
  const version = labelOf(namespace, `${POD_SECURITY}-version`) ?? 'latest';
  if (!strictnessOf(level))
    return [breachAt('pod-security', namespace, `the level is ${level ?? 'not set'}, so ${CONSEQUENCE}`, POD_SECURITY)];
  const witness = `the level is pinned to ${version}, which may lack later checks`;
  return version === 'latest' ? [] : [breachAt('pod-security', namespace, witness, `${POD_SECURITY}-version`)];
}

/** From the loosest. A namespace without the label is privileged. */
const LEVELS = ['privileged', 'baseline', 'restricted'];

/** Undefined for a value that the API server refuses. */
export function strictnessOf(level: unknown): number | undefined {
  const index = LEVELS.findIndex((known) => known === (level ?? 'privileged'));
  return index < 0 ? undefined : index;
}
