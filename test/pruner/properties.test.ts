// Whole passes over random clusters. Each deletion is judged, at the moment that it happens, by the rules as the
// manual states them.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { iso, listed } from './support/manifests.js';
import { HOUR, MINUTE, NAMESPACE, START, World } from './support/world.js';

const SEEDED = { seed: 20_270_101, numRuns: 400 };
const RUNS = ['a', 'b', 'c'];
const CLAIMS = ['claim-0', 'claim-1', 'claim-2', 'claim-3'];
const FOREIGN = ['hk-test-0123456789abcde0', 'hk-0123456789ABCDEF', 'hk-system'];

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const rarely = fc.nat(7).map((value) => value === 7);
const common = {
  run: fc.constantFrom(...RUNS, undefined),
  pinned: rarely,
  mark: maybe(fc.constantFrom(iso(START - 2 * HOUR), iso(START + 99 * HOUR), 'nonsense')),
};
const thing = fc.record({
  ...common,
  kind: fc.constantFrom('job', 'pod', 'pod', 'deployment', 'service', 'configMap', 'secret', 'policy', 'lease'),
  claim: maybe(fc.constantFrom(...CLAIMS)),
  phase: fc.constantFrom('Pending', 'Running', 'Succeeded'),
  hasJob: fc.boolean(),
  seconds: fc.constantFrom(1, 100_000 * HOUR),
});
const cluster = fc.record({
  server: fc.boolean(),
  hasLeft: rarely,
  isUnwell: rarely,
  shared: fc.constantFrom('absent', 'Synced', 'Unknown'),
  refused: fc.boolean(),
  declaredRuns: fc.subarray(RUNS),
  claims: fc.array(fc.record({ ...common, kept: fc.boolean(), declared: rarely }), { maxLength: 4 }),
  things: fc.array(thing, { maxLength: 20, size: 'max' }),
  maxDeletes: fc.constantFrom(1, 3, 500),
});

function build(given) {
  const world = new World({ 'keep-for': '30m', server: `${given.server}` });
  const { make } = world.wait(-3 * HOUR);
  const optionsOf = ({ run, pinned, mark }) => ({
    run,
    labels: pinned ? { keep: 'true' } : {},
    notes: mark ? { expires: mark, 'unwanted-since': mark } : {},
  });
  given.claims.forEach((claim, i) => world.add(make[claim.kept ? 'keptClaim' : 'claim'](CLAIMS[i], optionsOf(claim))));
  given.things.forEach(({ kind, claim, phase, hasJob, seconds, ...rest }, index) => {
    const isItsJob = (each) => each.kind === 'Job' && runOf(each) === rest.run;
    const owner = kind === 'pod' && hasJob ? world.objects.find(isItsJob) : undefined;
    const options = { ...optionsOf(rest), claim, owner, status: { phase }, renewed: START, seconds };
    // Half are old enough for a mark of two hours ago, and half young enough to keep a server's run alive.
    world.wait(START - (index % 2) * 3 * HOUR - world.time).add(make[kind](`${kind}-${index}`, options));
  });
  for (const namespace of FOREIGN) {
    world.addCaller(namespace);
    world.add(world.makeIn(namespace).job('job', { run: 'a' }));
  }
  for (const run of given.declaredRuns) world.add(make.runApplication(run));
  world.wait(START - world.time);

  world.add({
    kind: 'ResourceQuota',
    metadata: { name: 'hk', namespace: NAMESPACE },
    status: { hard: { persistentvolumeclaims: `${given.claims.length}` } },
  });
  const resources = given.claims.map(({ declared }, index) => listed(CLAIMS[index], { requiresPruning: !declared }));
  const refusal =
    'persistentvolumeclaims "new" is forbidden: exceeded quota: hk, requested: persistentvolumeclaims=1, used:';
  const status = { sync: { status: given.shared }, operationState: { message: given.refused ? refusal : '' } };
  if (given.shared !== 'absent') world.add(make.sharedApplication([...resources, listed('new')], status));
  if (given.hasLeft) world.remove(make.callerApplication());
  if (given.isUnwell) world.remove(make.applicationSet('runs'));
  return world;
}

const runOf = ({ metadata }) => metadata.labels?.['hk.dev/run'];
const isKept = ({ metadata }) => 'hk.dev/volume-scope' in metadata.labels;
const isPinned = ({ metadata }) => metadata.labels?.['hk.dev/keep'] === 'true';
const claimsOf = ({ spec }) => (spec?.template?.spec ?? spec)?.volumes?.map((v) => v.persistentVolumeClaim.claimName);

/** Why the object must stay, if it must. */
function objection(object, world, given) {
  const { kind, metadata } = object;
  const here = world.objects.filter((each) => each.metadata.namespace === NAMESPACE);
  const ofRun = (...kinds) => here.filter((each) => kinds.includes(each.kind) && runOf(each) === runOf(object));
  const age = (pod) => world.time - Date.parse(pod.metadata.creationTimestamp) / 1000;

  if (metadata.namespace !== NAMESPACE) return 'foreign namespace';
  if (given.isUnwell) return 'Argo CD is unwell';
  if (isPinned(object)) return 'pinned';
  if (kind === 'Secret' && !given.server) return 'not a Secret of a server';
  if (here.some((each) => isPinned(each) && each.metadata.ownerReferences?.[0].uid === metadata.uid))
    return 'pinned pod';
  if (kind === 'PersistentVolumeClaim') {
    if (given.hasLeft) return 'caller has left';
    if (here.some((each) => claimsOf(each)?.includes(metadata.name))) return 'mounted';
    if (given.shared === 'Unknown') return 'in doubt';
    if (given.shared === 'Synced' && given.claims[CLAIMS.indexOf(metadata.name)].declared) return 'declared';
    if (isKept(object)) return undefined;
  }
  if (!runOf(object)) return 'foreign';
  if (given.declaredRuns.includes(runOf(object))) return 'declared';
  if (ofRun('Lease').some(({ spec }) => START + spec.leaseDurationSeconds > world.time)) return 'leased';
  if (given.server && ofRun('Pod').some((pod) => pod.status.phase !== 'Succeeded' && age(pod) < HOUR)) return 'at work';
  if (['Job', 'Deployment'].includes(kind)) return undefined;
  if (ofRun('Job', 'Deployment').length > 0) return 'before its Jobs and Deployments';
  return kind !== 'Pod' && ofRun('Pod').length > 0 ? 'before its pods' : undefined;
}

test('nothing declared, alive, mounted, pinned or foreign is deleted, and nothing before its pods', async () => {
  const deletedKinds = new Set();
  const pauses = fc.array(fc.constantFrom(0, 5 * MINUTE, 40 * MINUTE), { minLength: 5, maxLength: 5 });
  const property = fc.asyncProperty(cluster, pauses, async (given, waits) => {
    const world = build(given);
    const wrongs = [];
    world.onDelete = (object) => {
      deletedKinds.add(object.kind);
      const why = objection(object, world, given);
      if (why) wrongs.push(`${object.metadata.name}: ${why}`);
    };
    for (const seconds of waits) {
      const done = await world.wait(seconds).pass({ maxDeletes: given.maxDeletes });
      expect(done.filter((line) => line.startsWith('delete')).length).toBeLessThanOrEqual(given.maxDeletes);
    }
    expect(wrongs).toEqual([]);
  });
  await fc.assert(property, SEEDED);
  expect(deletedKinds.size, 'the random clusters lead to deletions of every kind').toBe(9);
});

test('repeated passes converge, on a cluster that holds only what has a reason to stay', async () => {
  const property = fc.asyncProperty(cluster, async (given) => {
    const world = build(given);
    const pass = () => world.wait(100 * HOUR).pass({ maxDeletes: given.maxDeletes });
    const quiet = given.isUnwell ? ['fail hk-runs'] : [];
    for (let round = 0; round < 40 && (await pass()).length > quiet.length; round++);
    expect(await pass()).toEqual(quiet);

    const holdsPinnedPod = (object) =>
      object.kind === 'Deployment' &&
      world.objects.some((pod) => pod.kind === 'Pod' && isPinned(pod) && runOf(pod) === runOf(object));
    const left = world.objects.filter((each) => each.metadata.namespace === NAMESPACE && each.kind !== 'ResourceQuota');
    const needless = left.filter((object) => !objection(object, world, given) && !holdsPinnedPod(object));
    expect(needless.map(({ metadata }) => metadata.name)).toEqual([]);
  });
  await fc.assert(property, SEEDED);
});

test('a dry run changes nothing, and announces what the pass then does', async () => {
  const property = fc.asyncProperty(cluster, async (given) => {
    const world = build(given);
    const before = JSON.stringify(world.objects);
    const announced = await world.pass({ dryRun: true });
    expect(JSON.stringify(world.objects)).toBe(before);
    expect(announced).toEqual(expect.arrayContaining(await world.pass()));
  });
  await fc.assert(property, SEEDED);
});
