// Argo CD's version, the settings of its application controller, and the kinds that it ignores.
import { parse } from 'yaml';
import * as z from 'zod';
import type { Deployment } from '../../core/api-objects.js';
import { IN_CLUSTER } from '../../core/argocd-names.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { ALL_FOLDERS, FOLDERS, kindsIn } from '../../core/folders.js';
import { groupOf, LOCAL_QUEUES, PROMETHEUS_RULES, type TypeMeta } from '../../core/kinds.js';
import { matchesPattern } from '../../core/patterns.js';
import { quote, type TextMap } from '../../core/text.js';
import { STALE_SECONDS } from '../../kube/argocd/health.js';
import { type Facts, flagOf, type Mismatch, nameOf, type Observation, Unchecked } from './check.js';
import { isOlder } from './platform.js';

const MIN_VERSION = '3.3';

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
async function mainSettings(facts: Facts): Promise<TextMap> {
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
    throw new Unchecked(`the image of ${nameOf(controller)} names no version; Paddock needs ${MIN_VERSION}`);

  const findings: Mismatch[] = [];
  if (isOlder(version, MIN_VERSION)) {
    findings.push({ problem: `Paddock needs Argo CD ${MIN_VERSION}`, setting: 'Argo CD', mend: 'upgrade it' });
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
  const problem = `the sync of a run with needs lasts until its earlier tasks have ended, and Argo CD ends each sync after ${summary}`;
  return { summary, findings: [{ problem, setting: SYNC_TIMEOUT.key, mend: `set ${place} to 0` }] };
}

export async function checkPolling(facts: Facts): Promise<Observation> {
  const [period, jitter] = await Promise.all([read(facts, PERIOD), read(facts, JITTER)]);
  const longest = period.seconds === 0 ? Infinity : period.seconds + jitter.seconds;
  const summary = longest === Infinity ? 'off' : `at least every ${formatDuration(longest)}`;
  const finding = {
    problem: `the pruner does nothing while Argo CD has not compared with git for over ${formatDuration(STALE_SECONDS)}`,
    setting: PERIOD.key,
    mend: `keep ${period.place} plus its jitter well under that time, even if you use webhooks`,
  };
  return { summary, findings: longest >= STALE_SECONDS ? [finding] : [] };
}

const [EXCLUSIONS, INCLUSIONS] = ['resource.exclusions', 'resource.inclusions'];

const patterns = z.array(z.string()).nullish();
const ruleList = z.array(z.object({ apiGroups: patterns, kinds: patterns, clusters: patterns })).nullish();
type Rule = NonNullable<z.output<typeof ruleList>>[number];

function rulesOf(settings: TextMap, key: string): Rule[] {
  try {
    return ruleList.parse(parse(settings[key] ?? '', { merge: true, logLevel: 'error' })) ?? [];
  } catch {
    throw new Unchecked(`${key} in argocd-cm is no list of rules`);
  }
}

function fits(globs: readonly string[] | null | undefined, text: string): boolean {
  return !globs?.length || globs.some((glob) => matchesPattern(glob, text));
}

const covers = (rule: Rule, kind: TypeMeta): boolean =>
  fits(rule.apiGroups, groupOf(kind)) && fits(rule.kinds, kind.kind);

/** Argo CD does not apply a kind that it is told to ignore, and only warns of it. */
export async function checkExclusions(facts: Facts): Promise<Observation> {
  const settings = await mainSettings(facts);
  const [exclusions, inclusions] = [rulesOf(settings, EXCLUSIONS), rulesOf(settings, INCLUSIONS)];
  const { destination, inCluster } = facts.installation.argocd;
  // Rules name clusters by URL, which for a named destination stands in a Secret. Only `*` matches the empty text.
  const target = 'server' in destination ? destination.server : inCluster ? IN_CLUSTER.server : '';
  const own = facts.callers.flatMap(({ objects, queue }) => [...objects, ...(queue ? [LOCAL_QUEUES] : [])]);
  const written = ALL_FOLDERS.flatMap((folder) =>
    (folder.onDemand ? own : kindsIn(folder)).map((kind) => ({
      kind,
      server: folder === FOLDERS.argocd ? IN_CLUSTER.server : target,
    })),
  ).filter(({ kind }) => kind !== PROMETHEUS_RULES || facts.installation.alerts);

  const findings = [EXCLUSIONS, INCLUSIONS].flatMap((setting) => {
    const ignored = written.filter(({ kind, server }) => {
      const rules = (setting === EXCLUSIONS ? exclusions : inclusions).filter(({ clusters }) => fits(clusters, server));
      const isCovered = rules.some((rule) => covers(rule, kind));
      return setting === EXCLUSIONS ? isCovered : rules.length > 0 && !isCovered;
    });
    const kinds = [...new Set(ignored.map(({ kind }) => kind.kind))].join(', ');
    const mend = `${setting === EXCLUSIONS ? 'remove those kinds from' : 'add those kinds to'} ${setting} in argocd-cm`;
    return kinds ? [{ problem: `Argo CD would not apply any ${kinds}`, setting, mend }] : [];
  });
  if (findings.length === 0 && !target && [...exclusions, ...inclusions].some(({ clusters }) => !fits(clusters, ''))) {
    throw new Unchecked(
      'some rules apply only to certain cluster URLs, and argocd.destination gives a name instead of a URL',
    );
  }
  return { summary: `${exclusions.length} to exclude, ${inclusions.length} to include`, findings };
}
