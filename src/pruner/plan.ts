// Snapshots in, decisions out. Nothing here or below reads a clock or a cluster.
import { compareText } from '../core/text.js';
import type { Decision, Delete, PlanInput } from './decision.js';
import { planKeptClaims } from './kept-claims.js';
import { planOrphans } from './orphans.js';
import { stuckTasks } from './stuck-tasks.js';

/** One decision for each object that the pruner manages. */
export function planNamespace(given: PlanInput): Decision[] {
  const doubt =
    given.declared.doubt ?? (given.snapshot.caller.pinned ? 'its namespace carries the keep mark' : undefined);
  const input = { ...given, declared: { ...given.declared, doubt } };
  const stuck = stuckTasks(input);
  return [...planOrphans(input), ...planKeptClaims(input)].map(
    (decision) => (decision.action === 'keep' && stuck.get(decision.item.uid)) || decision,
  );
}

/** The deletions beyond `maxDeletes`. The oldest groups go first, and a group may be cut short. */
export function deletionsBeyond(maxDeletes: number, decisions: readonly Decision[]): Set<Decision> {
  const byAge = (a: Delete, b: Delete): number =>
    a.group.created - b.group.created ||
    compareText(a.item.namespace, b.item.namespace) ||
    compareText(a.group.id, b.group.id);
  const deletions = decisions.filter((decision) => decision.action === 'delete');
  return new Set(deletions.sort(byAge).slice(maxDeletes));
}
