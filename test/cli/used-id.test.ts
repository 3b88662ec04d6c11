import { expect, test } from 'vitest';
import { checkout } from '../support/checkout.js';
import { configOf, runOf } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const add = (space, address) => space.paddock('run', 'add', address, '--image', 'busybox', '--', 'ls');
const USED = { status: 2, stderr: expect.stringContaining('was in git before, as the commit') };

function withRetired() {
  const space = checkout(configOf({ runs: { old: runOf(), kept: runOf() } }));
  return space.synth().commit().write({ 'config/runs/ana/old.yaml': null }).synth().commit();
}

test("a retired run's id is refused, to run add and to run rerun, and one that starts alike is not", () => {
  const space = withRetired();
  expect(add(space, 'ana/old')).toMatchObject(USED);
  expect(space.paddock('run', 'rerun', 'ana/kept', '--id', 'old')).toMatchObject(USED);
  expect(space.git('status', '--porcelain')).toBe('');
  expect(add(space, 'ana/ol').status).toBe(0);
});

test('it stays refused under a new name of the caller', () => {
  const space = withRetired();
  space.git('mv', 'config/callers/ana.yaml', 'config/callers/anna.yaml');
  space.git('mv', 'config/runs/ana', 'config/runs/anna');
  expect(add(space.synth().commit(), 'anna/old')).toMatchObject(USED);
});

test('a shallow clone cannot tell, and says how to get the history', () => {
  const [origin, clone] = [withRetired(), workspace()];
  origin.git('clone', '-q', '--depth=1', `file://${origin.root}`, clone.root);
  expect(add(clone, 'ana/old')).toMatchObject({ status: 2, stderr: expect.stringContaining('git fetch --unshallow') });
});
