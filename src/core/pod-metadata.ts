// What a pod tells the autoscalers and service meshes of its cluster. A pool's or a caller's own values go over these.
import type { TextMap } from './text.js';

export interface PodMarks {
  readonly labels: TextMap;
  readonly annotations: TextMap;
}

/** In every pod's node selector. */
export const ON_LINUX: TextMap = { 'kubernetes.io/os': 'linux' };

export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

/** A mesh's proxy would capture the gate's traffic, or keep the Job from ending. */
const NO_MESH: PodMarks = {
  labels: { 'sidecar.istio.io/inject': 'false', 'istio.io/dataplane-mode': 'none' },
  annotations: { 'linkerd.io/inject': 'disabled' },
};

/** An evicted task has failed. */
export const OF_TASKS: PodMarks = {
  labels: NO_MESH.labels,
  annotations: { ...NO_MESH.annotations, [SAFE_TO_EVICT]: 'false', 'karpenter.sh/do-not-disrupt': 'true' },
};

/** A helper comes back on another node. Without the annotation, an `emptyDir` would keep its node for ever. */
export const OF_HELPERS: PodMarks = {
  labels: NO_MESH.labels,
  annotations: { ...NO_MESH.annotations, [SAFE_TO_EVICT]: 'true' },
};

/** Istio reads a key as a label or an annotation, so the user's key of either sort takes the place of ours. */
export function withOwn(marks: PodMarks, own: PodMarks): PodMarks {
  const unset = (map: TextMap): TextMap =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !(key in own.labels || key in own.annotations)));
  return {
    labels: { ...unset(marks.labels), ...own.labels },
    annotations: { ...unset(marks.annotations), ...own.annotations },
  };
}
