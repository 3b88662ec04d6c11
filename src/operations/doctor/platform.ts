import type { Facts, Observation } from './check.js';

/** The first with stable ValidatingAdmissionPolicies. */
const OLDEST_KUBERNETES = '1.30';

/** The text in a version, or the node label, that identifies each. OpenShift and k3s also run on the clouds. */
const MARKS: readonly { readonly platform: string; readonly version?: string; readonly label?: string }[] = [
  { platform: 'openshift', label: 'node.openshift.io/os_id' },
  { platform: 'k3s', version: '+k3s' },
  { platform: 'eks', version: '-eks-' },
  { platform: 'gke', version: '-gke.' },
  { platform: 'aks', label: 'kubernetes.azure.com/cluster' },
];

export async function platformOf(facts: Facts): Promise<string | undefined> {
  const nodes = await facts.nodes();
  const versions = [await facts.version(), ...nodes.map(({ status }) => status?.nodeInfo?.kubeletVersion ?? '')];
  return MARKS.find(({ version, label = '' }) =>
    version ? versions.some((each) => each.includes(version)) : nodes.some(({ metadata }) => metadata.labels?.[label]),
  )?.platform;
}

export async function checkPlatform(facts: Facts): Promise<Observation> {
  const [found, stated] = [await platformOf(facts), facts.installation.cluster.platform];
  const summary = found ?? 'none that Paddock has settings for';
  if (found === stated) return { summary, findings: [] };
  const problem = `the cluster is ${found ?? `not ${stated}`}, and the config names ${stated ?? 'no platform'}`;
  const mend = found ? `set platform: ${found}` : 'remove platform, or check --context';
  return { summary, findings: [{ problem, setting: 'platform', mend }] };
}

export async function checkKubernetesVersion(facts: Facts): Promise<Observation> {
  const summary = await facts.version();
  const problem = versionProblem(summary);
  return { summary, findings: problem ? [{ problem, setting: 'Kubernetes', mend: 'upgrade the cluster' }] : [] };
}

export function versionProblem(version: string): string | undefined {
  return isOlder(version, OLDEST_KUBERNETES) ? `Paddock needs Kubernetes ${OLDEST_KUBERNETES}` : undefined;
}

export function isOlder(version: string, least: string): boolean {
  return version.replace(/^v/, '').localeCompare(least, 'en', { numeric: true }) < 0;
}
