import { expect, test } from 'vitest';
import { workspace } from '../../support/workspace.js';
import { repository, task } from '../support/repository.js';

const HELLO = 'config/runs/bob/hello.yaml';
const GATE = ['check', '--base', 'HEAD~1', '--only-runs-of', 'bob'];
const RETURNS = /runs return that were in git before.*\n +bob\/hello /;

function reverted(files) {
  const repo = repository().write(files).synth().commit();
  const removal = repo.git('rev-parse', 'HEAD');
  repo.write({ 'notes.txt': 'Meanwhile.\n' }).commit().git('revert', '--no-edit', removal);
  return repo;
}

test('to revert a retirement is a rerun, which the gate refuses', () => {
  const repo = reverted({ [HELLO]: null });
  expect(repo.paddock('diff', '--base', 'HEAD~1', '--fail-on', 'rerun')).toEqual({
    status: 1,
    stdout: expect.stringMatching(RETURNS),
    stderr: '',
  });
  expect(repo.paddock(...GATE)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`${HELLO} was in git before`),
  });
});

test('to restore a caller reruns its runs', () => {
  const repo = reverted({ 'config/runs/bob': null, 'config/callers/bob.yaml': null });
  expect(repo.paddock('diff', '--base', 'HEAD~1').stdout).toMatch(RETURNS);
});

test("a run that came and went on the second parent of a merge is known, and another caller's id is not", () => {
  const repo = repository();
  const [run, other] = ['config/runs/bob/x.yaml', 'config/runs/ana/x.yaml'];
  const content = { tasks: { a: task() } };
  repo.git('checkout', '-q', '-b', 'side');
  repo
    .write({ [run]: content })
    .synth()
    .commit()
    .git('revert', '--no-edit', 'HEAD');
  repo.git('checkout', '-q', 'main');
  repo.git('merge', '-q', '--no-ff', '--no-edit', 'side');
  repo.write({ [run]: content, [other]: content }).synth();
  const { changes } = JSON.parse(repo.paddock('diff', '--base', 'HEAD', '--format', 'json').stdout);
  expect(changes).toMatchObject([
    { effect: 'rerun', callers: ['bob'] },
    { effect: 'neutral', callers: ['ana'] },
  ]);
});

test('a clone that is too shallow to know says so, in each form', () => {
  const [origin, clone] = [reverted({ [HELLO]: null }), workspace()];
  origin.git('clone', '-q', '--depth', '2', `file://${origin.root}`, clone.root);
  const cause = expect.stringContaining('too little history in this shallow clone');
  const diff = (format) => clone.paddock('diff', '--base', 'HEAD~1', '--format', format);
  expect(diff('markdown')).toEqual({ status: 0, stdout: cause, stderr: cause });
  expect(JSON.parse(diff('json').stdout).warnings).toContainEqual({ place: '--base', message: cause });
  expect(clone.paddock(...GATE)).toMatchObject({ status: 1, stdout: cause });
  const gated = (effects) => clone.paddock('diff', '--base', 'HEAD~1', '--fail-on', effects).status;
  expect([gated('rerun'), gated('destroy')]).toEqual([1, 0]);
});
