import type { ApiObject } from '../../core/api-objects.js';
import { groupBy } from '../../core/collections.js';
import { STORAGE_CLASSES } from '../../core/kinds.js';
import { compareText } from '../../core/text.js';
import { type Facts, type Mismatch, nameOf, type Observation, some } from './check.js';

export function isDefaultClass({ metadata: { annotations = {} } }: ApiObject): boolean {
  return ['', 'beta.'].some((stage) => annotations[`storageclass.${stage}kubernetes.io/is-default-class`] === 'true');
}

export async function checkStorageClasses(facts: Facts): Promise<Observation> {
  const classes = await facts.cluster.list(STORAGE_CLASSES);
  // Of several defaults, Kubernetes takes the newest.
  const [byDefault] = classes
    .filter(isDefaultClass)
    .sort((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp));
  const waiting = classes.filter(({ volumeBindingMode }) => volumeBindingMode === 'WaitForFirstConsumer');
  const mend = `set storageClass to a class with WaitForFirstConsumer${waiting.length > 0 ? `: ${some(waiting.map(nameOf))}` : ''}`;

  const [seen, findings]: [string[], Mismatch[]] = [[], []];
  for (const [named, callers] of groupBy(facts.callers, ({ storageClass }) => storageClass)) {
    const whose = `the claims of ${some(callers.map(({ name }) => name))}`;
    const used = named === undefined ? byDefault : classes.find((each) => nameOf(each) === named);
    if (!used) {
      const problem = `there is no ${named === undefined ? 'default StorageClass' : `StorageClass ${named}`}, so ${whose} stay pending`;
      findings.push({ problem, setting: 'storageClass', mend });
      continue;
    }
    seen.push(`${nameOf(used)} (${used.volumeBindingMode})`);
    if (!waiting.includes(used) && !(await isOneZone(facts))) {
      const problem = `${nameOf(used)} binds ${whose} before their pod has a node, so two claims of one task can end up in different zones`;
      findings.push({ problem, setting: 'storageClass', mend });
    }
  }
  return { summary: some(seen) || 'none', findings };
}

async function isOneZone(facts: Facts): Promise<boolean> {
  const zones = new Set((await facts.nodes()).map(({ metadata }) => metadata.labels?.['topology.kubernetes.io/zone']));
  return zones.size === 1 && !zones.has(undefined);
}
