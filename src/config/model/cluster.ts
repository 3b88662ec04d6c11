import type { Family } from '../../core/cidr.js';
import type { TextMap } from '../../core/text.js';
import type { EgressException } from '../model.js';

/** What the cluster is like: the settings of `platform`, with those that paddock.yaml gives itself. */
export interface ClusterSettings {
  /** For `doctor` to compare. No construct may go by it. */
  readonly platform?: string;
  /** The primary one first. Unset under `policyForm: hammerkit`, whose policies speak of both at once, with `except`. */
  readonly ipFamilies?: readonly Family[];
  readonly dns: {
    readonly namespace: string;
    readonly podLabels: readonly TextMap[];
    readonly port: number;
    readonly nodeCaches: readonly string[];
  };
  /** Denied to every caller. */
  readonly ranges: readonly string[];
  readonly identityEndpoints: readonly EgressException[];
  readonly identityLabels: TextMap;
  readonly userIds: 'fixed' | 'assigned';
  readonly maxJobNameLength: number;
  readonly lockTopologyKey: string;
}
