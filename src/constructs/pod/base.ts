// What every pod has, be it a task, a proxy or one of the platform's.
import { HELPER_METADATA, ON_LINUX, type PodMetadata, withUserMetadata } from '../../core/pod-metadata.js';
import type { Caller, Naming, Pool } from '../../config/model.js';
import { ifAny } from '../../core/collections.js';
import { managedLabels } from '../../core/labels.js';
import type { TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';

export interface PodBase {
  readonly naming: Naming;
  /** Unset in the system namespace. */
  readonly caller?: Caller;
  readonly pool?: Pool;
  /** Unset: those of a helper. */
  readonly marks?: PodMetadata;
}

export function podMetadata(
  { naming, caller, pool, marks = HELPER_METADATA }: PodBase,
  labels: TextMap,
  annotations: TextMap = {},
): k8s.ObjectMeta {
  const given = withUserMetadata(marks, {
    labels: { ...caller?.podLabels, ...pool?.podLabels },
    annotations: { ...caller?.podAnnotations, ...pool?.podAnnotations },
  });
  return {
    labels: {
      ...given.labels,
      ...labels,
      ...(caller && { [naming.keys.callerName]: caller.name }),
      ...managedLabels(naming.keys),
    },
    annotations: ifAny({ ...given.annotations, ...annotations }),
  };
}

export function podSpecBase(
  { naming: { names }, caller, pool }: PodBase & { readonly caller: Caller },
  account?: string,
): Omit<k8s.PodSpec, 'containers'> {
  return {
    serviceAccountName: account === undefined ? names.taskAccount : names.account(account),
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    imagePullSecrets: pullSecrets(caller.imagePullSecrets),
    // A shell as the first process ignores SIGTERM, so the default would hold each place in the quota for 30 s more.
    terminationGracePeriodSeconds: 5,
    ...nodePlacement(pool),
  };
}

export function nodePlacement(
  pool: Pool | undefined,
): Pick<k8s.PodSpec, 'nodeSelector' | 'tolerations' | 'runtimeClassName'> {
  return {
    nodeSelector: { ...ON_LINUX, ...pool?.nodeSelector },
    tolerations: ifAny([...(pool?.tolerations ?? [])]),
    runtimeClassName: pool?.runtimeClass,
  };
}

export function pullSecrets(names: readonly string[]): k8s.LocalObjectReference[] | undefined {
  return ifAny(names.map((name) => ({ name })));
}
