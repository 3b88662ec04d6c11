import type { TypeMeta } from '../../core/kinds.js';
import { isPolicy } from './policy.js';

const POLICY_GROUPS =
  /(?:^|\.)(?:cilium\.io|projectcalico\.org|antrea\.io|ovn\.org|policy\.networking\.k8s\.io|security\.istio\.io|policy\.linkerd\.io)\//;

/** Whether an object may allow or deny connections in a way that the evaluator knows nothing of. */
export function isUnmodelledPolicy({ apiVersion, kind }: TypeMeta): boolean {
  const isPolicyKind = kind.endsWith('NetworkPolicy') || POLICY_GROUPS.test(apiVersion);
  return isPolicyKind && !isPolicy({ apiVersion, kind });
}
