// An open pod's gate waits until the canary stops answering, so a rule that opens the canary fails every such pod.
import { type Cidr, cidrOf, overlap } from '../../core/cidr.js';
import { CANARY_PORT } from '../../core/containers.js';
import type { Caller, EgressException, Installation } from '../model.js';
import type { Layers } from './layers.js';

/** Where Flannel, kind, AKS, k3s and RKE2 put pods unless they are told otherwise. */
const USUAL_POD_RANGES = ['10.244.0.0/16', '10.42.0.0/16'];
/** A /16 in IPv4 and a /64 in IPv6. A wider range is seldom one network of servers. */
const ONE_NETWORK = { 4: 1n << 16n, 6: 1n << 64n };
/** Of Calico and eksctl. Servers often have a part of it. */
const SHARED_POD_RANGE = '192.168.0.0/16';

export const CLOSE_CANARY_PORT = `name the ports that tasks need, without ${CANARY_PORT}`;

export function opensCanaryPort({ ports }: EgressException): boolean {
  return (
    ports?.some(({ protocol, first, last }) => protocol === 'TCP' && first <= CANARY_PORT && CANARY_PORT <= last) ??
    true
  );
}

/** A server's own pods have no gate. */
export function hasGatedPods({ server, services }: Caller, { enforced }: Installation): boolean {
  return enforced && (server === undefined || services.length > 0);
}

export function checkCanaryPort(caller: Caller, installation: Installation, { at }: Layers): void {
  if (!hasGatedPods(caller, installation)) return;
  for (const rule of caller.allowedEgress.filter(opensCanaryPort)) {
    if (!mayHoldPods(rule, caller, installation)) continue;
    at('allowedEgress', rule.name).report(
      `${rule.cidr} may hold the cluster's pods, and with port ${CANARY_PORT} of the canary open, every open task would fail at its gate; ${CLOSE_CANARY_PORT}`,
    );
  }
}

/**
 * The config does not say where pods are. A list of ports loses nothing by leaving one out, so any denied range counts
 * there. A rule for all ports is often one for a small network of servers, and `doctor` compares those with the cluster.
 */
function mayHoldPods({ cidr, ports }: EgressException, { deniedEgress }: Caller, { cluster }: Installation): boolean {
  const range = cidrOf(cidr);
  const parts = (ranges: readonly string[]): Cidr[] =>
    ranges.flatMap((other) => overlap(range, cidrOf(other)) ?? []).filter(({ first, last }) => first < last);
  const denied = parts(deniedEgress.filter((other) => !/^(169\.254\.|fe80:)/.test(other)));
  if (ports) return denied.length > 0;
  const isWide = denied.some(
    ({ family, first, last, text }) => last - first >= ONE_NETWORK[family] || text === SHARED_POD_RANGE,
  );
  return isWide || parts([...USUAL_POD_RANGES, ...cluster.ranges]).length > 0;
}
