import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../../support/workspace.js';
import { installation, repository } from '../support/repository.js';

const ofRelease = (repo, release) => {
  repo.edit(
    'platform',
    'Namespace',
    '',
    ({ metadata }) => (metadata.annotations['fence.example.org/release'] = release),
  );
  return repo;
};
const refusal = (release) => ({
  status: 2,
  stdout: '',
  stderr: expect.stringMatching(`is the output of ${release}, .*; run paddock synth`),
});

test.each([[[]], [['--live']]])('verify %j proves nothing of the output of another release', (flags) => {
  const repo = ofRelease(installation(), '9.0.0');
  expect(repo.paddock('verify', ...flags)).toEqual(refusal('Paddock 9.0.0'));
  const unmarked = join(PROJECT, 'test/fixtures/first-release/output');
  expect(repo.paddock('verify', unmarked, ...flags)).toEqual(refusal('an earlier release of Paddock'));
});

test('check calls it stale, and says of no guarantee that it holds', () => {
  const { status, stdout } = ofRelease(installation(), '9.0.0').paddock('check');
  expect([status, stdout.trim().split('\n').at(-1)]).toEqual([1, expect.stringContaining('stale; run paddock synth')]);
});

test('diff takes it as a base, and as the result calls its report incomplete', () => {
  const repo = ofRelease(repository(), '9.0.0').commit();
  const gated = () => repo.paddock('diff', '--base', 'main', '--no-config', '--fail-on', 'widen');
  expect(gated()).toMatchObject({ status: 1, stdout: expect.stringContaining('no guarantee is proved') });
  repo.synth();
  expect(gated()).toMatchObject({ status: 0, stdout: expect.stringContaining('Paddock: 9.0.0 →') });
});
