import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planRetirement } from '../../src/operations/retire.js';

const NOW = 10_000;
const ended = (id, state, ago, code = undefined) => ({
  id,
  status: { state, endedAt: NOW - ago, reason: code && { code } },
});
const retired = (runs, maxAge, maxRuns) =>
  planRetirement(runs, { maxAge, maxRuns }, NOW).retired.map(({ run }) => run.id);

test('a run goes once it ended more than maxAge ago, however it ended', () => {
  const runs = [ended('good', 'succeeded', 61), ended('bad', 'failed', 61), ended('young', 'succeeded', 60)];
  expect(retired(runs, 60, 20)).toEqual(['good', 'bad']);
});

test('beyond maxRuns the succeeded go first, then the failed, then those that never started, the oldest of each first', () => {
  const runs = [
    ended('never', 'failed', 4900, 'past-start-by'),
    ended('cancelled', 'cancelled', 500, 'cancelled'),
    ended('failed', 'failed', 4800, 'step-failed'),
    ended('newer', 'succeeded', 1),
    ended('older', 'succeeded', 2),
  ];
  expect(retired(runs, 5000, 0)).toEqual(['older', 'newer', 'failed', 'cancelled', 'never']);
  expect(retired(runs, 5000, 4)).toEqual(['older']);
  expect(retired(runs, 4850, 4)).toEqual(['never']);
});

test('maxRuns takes no run within an hour of its failure, and maxAge does', () => {
  const runs = [ended('just', 'failed', 1), ended('lately', 'failed', 3600), ended('earlier', 'failed', 3601)];
  expect(retired(runs, 5000, 0)).toEqual(['earlier']);
  expect(retired(runs, 60, 0)).toEqual(['earlier', 'lately']);
});

test('a run that has not ended always stays, and no more go than the age and the cap ask for', () => {
  const status = fc.record({
    state: fc.constantFrom('succeeded', 'failed', 'cancelled'),
    endedAt: fc.option(fc.nat(NOW), { nil: undefined }),
  });
  fc.assert(
    fc.property(fc.array(status), fc.nat(NOW), fc.nat(8), (statuses, maxAge, maxRuns) => {
      const runs = statuses.map((each, index) => ({ id: `${index}`, status: each }));
      const going = retired(runs, maxAge, maxRuns);
      const open = runs.filter((run) => run.status.endedAt === undefined);
      const young = runs.filter((run) => run.status.endedAt >= NOW - maxAge);
      expect(open.filter(({ id }) => going.includes(id))).toEqual([]);
      const fresh = young.filter(({ status }) => status.state === 'failed' && status.endedAt >= NOW - 3600);
      expect(runs.length - going.length).toBe(
        Math.max(open.length + fresh.length, Math.min(maxRuns, open.length + young.length)),
      );
    }),
    { seed: 6 },
  );
});
