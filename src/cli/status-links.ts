// The links that status lists. A half that is missing on the cluster is a blocker of its caller's fence.
import type { Caller } from '../config/model.js';
import { formatPort } from '../config/resolve/links.js';
import { groupBy, unique } from '../core/collections.js';

export interface ListedLink {
  readonly from: string;
  readonly to: string;
  readonly ports: readonly string[];
}

/** Each link in which one of these callers has a part. Both halves list the same ports, so either will do. */
export function linksOf(callers: readonly Caller[]): ListedLink[] {
  const halves = callers.flatMap(({ name, links }) =>
    links.map(({ setting, caller, ports }) => {
      const [from, to] = setting === 'allowedEgress' ? [name, caller] : [caller, name];
      return { from, to, setting, ports };
    }),
  );
  return [...groupBy(halves, ({ from, to }) => `${from} ${to}`).values()].map((alike) => {
    const { from, to, setting } = alike[0];
    const ofOneEnd = alike.filter((half) => half.setting === setting);
    return { from, to, ports: unique(ofOneEnd.flatMap(({ ports }) => ports.map(formatPort))) };
  });
}
