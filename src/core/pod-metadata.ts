// The labels and annotations that pods carry for autoscalers and service meshes. A pool's or a caller's values win.
import type { TextMap } from './text.js';

export interface PodMetadata {
  readonly labels: TextMap;
  readonly annotations: TextMap;
}

/** In every pod's node selector. */
export const ON_LINUX: TextMap = { 'kubernetes.io/os': 'linux' };

export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

/** A mesh's proxy would capture the gate's traffic, or keep the Job from ending. */
const NO_MESH: PodMetadata = {
  labels: { 'sidecar.istio.io/inject': 'false', 'istio.io/dataplane-mode': 'none' },
  annotations: { 'linkerd.io/inject': 'disabled' },
};

/** An eviction fails a task, so autoscalers must leave it alone. */
export const TASK_METADATA: PodMetadata = {
  labels: NO_MESH.labels,
  annotations: { ...NO_MESH.annotations, [SAFE_TO_EVICT]: 'false', 'karpenter.sh/do-not-disrupt': 'true' },
};

/** A helper comes back on another node. Without the annotation, an `emptyDir` would keep its node for ever. */
export const HELPER_METADATA: PodMetadata = {
  labels: NO_MESH.labels,
  annotations: { ...NO_MESH.annotations, [SAFE_TO_EVICT]: 'true' },
};

/** Istio reads a key as a label or an annotation, so a user's key of either kind replaces ours. */
export function withUserMetadata(ours: PodMetadata, own: PodMetadata): PodMetadata {
  const unset = (map: TextMap): TextMap =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !(key in own.labels || key in own.annotations)));
  return {
    labels: { ...unset(ours.labels), ...own.labels },
    annotations: { ...unset(ours.annotations), ...own.annotations },
  };
}
