// Plans the kept claims: each expires after its keep time, or sooner where the quota has refused a new claim.
import { formatDuration, parseDuration } from '../core/duration.js';
import { parseQuantity } from '../core/quantity.js';
import { compareText } from '../core/text.js';
import { formatTime, parseTime } from '../core/time.js';
import {
  CALLER_HAS_LEFT,
  CLOCK_SLACK_SECONDS,
  type Decision,
  DECLARED,
  deleteAlone,
  keep,
  keepWanted,
  type Mark,
  PINNED,
  type PlanInput,
} from './decision.js';
import { type ClaimItem, keyOf, usedBy, workloadsOf } from './snapshot.js';

const SERVICE_DATA = "it holds a service's data, which only a person deletes";

export function planKeptClaims(input: PlanInput): Decision[] {
  const { snapshot, declared } = input;
  const used = usedBy(workloadsOf(snapshot));
  const decisions = new Map<ClaimItem, Decision>();
  const unwanted: UnwantedClaim[] = [];

  for (const claim of snapshot.claims.filter(({ kept }) => kept)) {
    const held = keepIfWanted(claim, used, input);
    decisions.set(claim, held ?? countDown(claim, input));
    if (!held) unwanted.push({ claim, since: unwantedSince(claim, input) });
  }

  const expired = [...decisions].filter(([, { action }]) => action === 'delete').map(([claim]) => claim);
  for (const [claim, refused] of evictions(input, unwanted, expired)) {
    decisions.set(claim, deleteAlone(claim, `nothing uses it, and the quota needs its room for the claim ${refused}`));
  }

  return [...decisions.values()].map((decision) =>
    decision.action === 'delete' && declared.runIsArriving
      ? keep(decision.item, 'a new run has not been synced yet, and may need it')
      : decision,
  );
}

/** Undefined unless something stops the claim's countdown. */
function keepIfWanted(claim: ClaimItem, used: ReadonlySet<string>, input: PlanInput): Decision | undefined {
  const { snapshot, declared, now } = input;
  if (claim.terminating) return keep(claim, 'it is being deleted');
  const isMarked = claim.expires !== undefined || claim.unwantedSince !== undefined;
  // A task's kept folder is a cache, but a service's data cannot be made again. Its keep time and expiry do not count.
  if (claim.partOf?.sort === 'service') return isMarked ? unmark(claim, SERVICE_DATA) : keepWanted(claim, SERVICE_DATA);
  const keepFor = keepSeconds(claim, input);
  const expires = parseTime(claim.expires ?? '');
  const isMarkedByServer = snapshot.caller.hasServer && claim.unwantedSince === undefined && expires !== undefined;

  const doubt = declared.doubt ?? declared.sharedDoubt ?? (declared.callerHasLeft ? CALLER_HAS_LEFT : undefined);
  if (doubt) {
    // Somebody has postponed this expiry. Clearing it would make the claim expire sooner.
    const isPostponed = expires !== undefined && expires > now + keepFor;
    return isMarked && !isMarkedByServer && !isPostponed ? unmark(claim, doubt) : keepWanted(claim, doubt);
  }

  const wanted =
    (declared.objects.has(keyOf(claim)) && DECLARED) ||
    (used.has(keyOf(claim)) && 'a pod or Job uses it') ||
    (claim.pinned && PINNED) ||
    (keepFor === Infinity && !isMarkedByServer && 'it is kept forever, or has no readable keep time');
  if (!wanted) return undefined;
  return isMarked ? unmark(claim, wanted) : keepWanted(claim, wanted);
}

function countDown(claim: ClaimItem, input: PlanInput): Decision {
  const { now } = input;
  const expires = parseTime(claim.expires ?? '');
  if (expires !== undefined && !isRestored(claim)) {
    return now >= expires
      ? deleteAlone(claim, `nothing uses it, and it expired at ${formatTime(expires)}`)
      : keep(claim, `nothing uses it; it expires at ${formatTime(expires)}`);
  }
  const keepFor = keepSeconds(claim, input);
  const marks = { unwantedSince: formatTime(now), expires: formatTime(now + keepFor) };
  const why = claim.expires !== undefined && expires === undefined ? 'its expiry is unreadable' : 'nothing uses it';
  const reason = `${why}; it expires in ${formatDuration(keepFor)}, at ${marks.expires}`;
  return { action: 'mark', item: claim, reason, marks };
}

/** A mark that is older than its claim was restored from a backup, and must not delete the claim again. */
function isRestored({ unwantedSince, created }: ClaimItem): boolean {
  return (parseTime(unwantedSince ?? '') ?? created) < created - CLOCK_SLACK_SECONDS;
}

/** `forever` is no duration, and neither is a keep time that is missing or unreadable: all three have no end. */
function keepSeconds(claim: ClaimItem, { snapshot }: PlanInput): number {
  // Git cannot update a claim that it has dropped, so `forever` on the Namespace overrides the claim's own time.
  if (snapshot.caller.keepFor === 'forever') return Infinity;
  return parseDuration(claim.keepFor ?? snapshot.caller.keepFor ?? '') ?? Infinity;
}

function unwantedSince(claim: ClaimItem, input: PlanInput): number {
  const expires = parseTime(claim.expires ?? '');
  return expires === undefined || isRestored(claim) ? input.now : Math.max(expires - keepSeconds(claim, input), 0);
}

function unmark(claim: ClaimItem, reason: string): Mark {
  return { action: 'unmark', item: claim, reason, marks: { unwantedSince: null, expires: null } };
}

/** A kept claim that nothing wants, and since when. */
export interface UnwantedClaim {
  readonly claim: ClaimItem;
  readonly since: number;
}

/** Thousandths of each resource of a quota. */
type Amounts = ReadonlyMap<string, bigint>;

const RESOURCE = /^(?:(.+)\.storageclass\.storage\.k8s\.io\/|count\/)?(requests\.storage|persistentvolumeclaims)$/;

/**
 * The claims that must go early, each with the name of the refused claim that it makes room for. Usage is summed from
 * the claims, because the quota's status lags and the next pass would evict again.
 */
export function evictions(
  { snapshot, declared }: PlanInput,
  unwanted: readonly UnwantedClaim[],
  expired: readonly ClaimItem[],
): Map<ClaimItem, string> {
  const evicted = new Map<ClaimItem, string>();
  const stays = (claim: ClaimItem): boolean => !claim.terminating && !expired.includes(claim) && !evicted.has(claim);
  const oldestFirst = unwanted
    .toSorted(
      (a, b) => a.since - b.since || a.claim.created - b.claim.created || compareText(a.claim.name, b.claim.name),
    )
    .map(({ claim }) => claim);
  const promised = new Map<string, bigint>();

  for (const { claim: refused, requested } of declared.refusals) {
    if (snapshot.claims.some(({ name }) => name === refused)) continue;
    const wanted = Object.entries(requested).map(([resource, amount]) => ({
      resource,
      total: (promised.get(resource) ?? 0n) + (parseQuantity(amount)?.millis ?? 0n),
    }));
    const shortfall = new Map<string, bigint>();
    for (const { resource, total } of wanted) {
      const limits = snapshot.quotas.flatMap((hard) => parseQuantity(hard[resource] ?? '')?.millis ?? []);
      const needed = total + usage(snapshot.claims.filter(stays), resource);
      shortfall.set(
        resource,
        limits.reduce((most, limit) => (needed - limit > most ? needed - limit : most), 0n),
      );
    }
    const chosen = oldestCovering(oldestFirst.filter(stays), shortfall);
    if (!chosen) continue;
    for (const claim of chosen) evicted.set(claim, refused);
    for (const { resource, total } of wanted) promised.set(resource, total);
  }
  return evicted;
}

/** The oldest claims that cover the shortfall, without any that is not needed. Undefined if all are too few. */
function oldestCovering(oldestFirst: readonly ClaimItem[], shortfall: Amounts): ClaimItem[] | undefined {
  const suffice = (claims: readonly ClaimItem[]): boolean =>
    [...shortfall].every(([resource, amount]) => usage(claims, resource) >= amount);
  if (!suffice(oldestFirst)) return undefined;
  return oldestFirst.reduceRight(
    (chosen, claim) => {
      const without = chosen.filter((other) => other !== claim);
      return suffice(without) ? without : chosen;
    },
    [...oldestFirst],
  );
}

function usage(claims: readonly ClaimItem[], resource: string): bigint {
  const [, storageClass, measure] = RESOURCE.exec(resource) ?? [];
  if (measure === undefined) return 0n;
  return claims
    .filter((claim) => storageClass === undefined || claim.storageClass === storageClass)
    .map(({ size = '' }) => (measure === 'requests.storage' ? (parseQuantity(size)?.millis ?? 0n) : 1000n))
    .reduce((sum, amount) => sum + amount, 0n);
}
