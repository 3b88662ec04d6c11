// Argo CD's version, and the settings of its application controller.
import { STALE_SECONDS } from '../../kube/argocd/health.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { quote, type TextMap } from '../../core/text.js';
import type { Deployment } from '../../core/api-objects.js';
import { type Mismatch, nameOf, type Observation, Unchecked } from './check.js';
import type { Facts } from './facts.js';
import { flagOf } from './objects.js';
import { isOlder } from './platform.js';

const LEAST_VERSION = '3.3';

/** The controller takes a flag before a variable, which the stock manifests fill from a ConfigMap. */
interface ControllerSetting {
  readonly flag: string;
  readonly variable: string;
  readonly configMap: string;
  readonly key: string;
  readonly byDefault: number;
}

const SYNC_TIMEOUT: ControllerSetting = {
  flag: 'sync-timeout',
  variable: 'ARGOCD_APPLICATION_CONTROLLER_SYNC_TIMEOUT',
  configMap: 'argocd-cmd-params-cm',
  key: 'controller.sync.timeout.seconds',
  byDefault: 0,
};
const PERIOD: ControllerSetting = {
  flag: 'app-resync',
  variable: 'ARGOCD_RECONCILIATION_TIMEOUT',
  configMap: 'argocd-cm',
  key: 'timeout.reconciliation',
  byDefault: 120,
};
const JITTER: ControllerSetting = {
  flag: 'app-resync-jitter',
  variable: 'ARGOCD_RECONCILIATION_JITTER',
  configMap: 'argocd-cm',
  key: 'timeout.reconciliation.jitter',
  byDefault: 60,
};

/** Every installation has argocd-cm. Without it, a default would pass for what Argo CD does. */
export async function mainSettings(facts: Facts): Promise<TextMap> {
  const settings = await facts.argocdSettings('argocd-cm');
  if (!settings) throw new Unchecked(`there is no argocd-cm in the namespace ${facts.installation.argocd.namespace}`);
  return settings;
}

/** Helm and the operator put a name of their own in front. */
async function component(facts: Facts, name: string): Promise<Deployment | undefined> {
  return (await facts.argocdWorkloads()).find((workload) => nameOf(workload).endsWith(name));
}

export async function checkArgocdVersion(facts: Facts): Promise<Observation> {
  const { namespace } = facts.installation.argocd;
  if (!(await facts.argocdSettings('argocd-cm'))) {
    const problem = `Argo CD is not in the namespace ${namespace}`;
    const mend = 'install it, set argocd.namespace, or name its cluster with --argocd-context';
    return { summary: 'not found', findings: [{ problem, setting: 'argocd.namespace', mend }] };
  }
  const controller = await component(facts, 'application-controller');
  if (!controller) throw new Unchecked(`no application controller runs in the namespace ${namespace}`);
  const tags = controller.spec.template.spec.containers.map(
    ({ image = '' }) => /argo.*:(v?\d+\.\d+[^@/]*)(@|$)/.exec(image)?.[1],
  );
  const version = tags.find(Boolean);
  if (!version)
    throw new Unchecked(`the image of ${nameOf(controller)} names no version; Paddock needs ${LEAST_VERSION}`);

  const findings: Mismatch[] = [];
  if (isOlder(version, LEAST_VERSION)) {
    findings.push({ problem: `Paddock needs Argo CD ${LEAST_VERSION}`, setting: 'Argo CD', mend: 'upgrade it' });
  }
  if (!(await component(facts, 'applicationset-controller'))) {
    const problem = 'there is no ApplicationSet controller, so no caller and no run is synced';
    findings.push({ problem, setting: 'Argo CD', mend: 'turn that controller on' });
  }
  return { summary: version, findings };
}

/** `place` is where the value in force is written. */
async function read(facts: Facts, setting: ControllerSetting): Promise<{ seconds: number; place: string }> {
  const { flag, variable, configMap, key, byDefault } = setting;
  await mainSettings(facts);
  const controller = await component(facts, 'application-controller');
  const variables = controller?.spec.template.spec.containers.flatMap(({ env }) => env ?? []);
  const inConfigMap = `${key} in ${configMap}`;
  const sources = [
    [`the controller's --${flag}`, controller && flagOf(controller, flag)],
    [`the controller's ${variable}`, variables?.find(({ name }) => name === variable)?.value],
    [inConfigMap, (await facts.argocdSettings(configMap))?.[key]],
  ] as const;
  const [place = inConfigMap, text = `${byDefault}`] = sources.find(([, value]) => value) ?? [];
  const seconds = /^\d+$/.test(text) ? Number(text) : parseDuration(text);
  if (seconds === undefined) throw new Unchecked(`${place} is ${quote(text)}, which is no duration`);
  return { seconds, place };
}

export async function checkSyncTimeout(facts: Facts): Promise<Observation> {
  const { seconds, place } = await read(facts, SYNC_TIMEOUT);
  if (seconds === 0) return { summary: 'none', findings: [] };
  const summary = formatDuration(seconds);
  const problem = `a run's sync waits for the tasks that others need, and Argo CD ends it after ${summary}`;
  return { summary, findings: [{ problem, setting: SYNC_TIMEOUT.key, mend: `set ${place} to 0` }] };
}

export async function checkPolling(facts: Facts): Promise<Observation> {
  const [period, jitter] = await Promise.all([read(facts, PERIOD), read(facts, JITTER)]);
  const longest = period.seconds === 0 ? Infinity : period.seconds + jitter.seconds;
  const summary = longest === Infinity ? 'off' : `at least every ${formatDuration(longest)}`;
  const finding = {
    problem: `the pruner does nothing while Argo CD's last look at git is over ${formatDuration(STALE_SECONDS)} old`,
    setting: PERIOD.key,
    mend: `keep ${period.place} and its jitter well under that, also with webhooks`,
  };
  return { summary, findings: longest >= STALE_SECONDS ? [finding] : [] };
}
