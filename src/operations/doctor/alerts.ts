import { PROMETHEUS_RULES } from '../../core/kinds.js';
import { unless } from '../../kube/api-error.js';
import type { Facts, Observation } from './check.js';

/** Goes by the API server's discovery, which every user may read. */
export async function checkAlerts({ cluster, installation }: Facts): Promise<Observation> {
  if (!installation.alerts) return { summary: 'the config asks for none', findings: [] };
  const { apiVersion, kind } = PROMETHEUS_RULES;
  const served = await cluster.getPath<{ resources: { kind: string }[] }>(`apis/${apiVersion}`).catch(unless(404));
  if (served?.resources.some((each) => each.kind === kind))
    return { summary: `the cluster has the kind ${kind}`, findings: [] };
  const problem = `the cluster lacks the kind ${kind} of ${apiVersion}, so there will be no alert`;
  const mend = 'install the Prometheus Operator, or remove alerts';
  return { summary: `no ${kind}`, findings: [{ problem, setting: 'alerts', mend }] };
}
