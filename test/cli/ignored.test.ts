// No ignore rule keeps a file of the config or the output from git in silence.
import { symlinkSync } from 'node:fs';
import { App } from 'cdk8s';
import { expect, test } from 'vitest';
import { Paddock } from '../../src/index.js';
import { checkout } from '../support/checkout.js';
import { paddock } from '../support/command.js';
import { ANA, ARGOCD, configOf, runOf } from '../support/config.js';

const { go } = runOf().tasks;
const SCANNING = { tasks: { 'secret-scan': go, deploy: { ...go, needs: ['secret-scan'] } } };
const SCAN = `dist/runs/${ANA}/ship/task-secret-scan.yaml`;
const refusal = (text) => ({ status: 2, stderr: expect.stringContaining(text) });

test.each(['.gitignore', 'dist/runs/.gitignore', '.git/info/exclude', 'global'])(
  'a rule in %s stops run add',
  (file) => {
    const space = checkout({ ...configOf(), 'ship.yaml': SCANNING }).write({ [file]: '# Keys\n*secret*\n' });
    space.git('config', 'core.excludesFile', space.path('global'));
    const before = space.files('.');
    expect(space.paddock('run', 'add', 'ana/ship', '--file', 'ship.yaml')).toMatchObject(
      refusal(`${file}:2 the rule *secret* keeps ${SCAN} out of git`),
    );
    expect(space.files('.')).toEqual(before);
  },
);

test.each([
  ['dist/', ['synth'], 'dist/'],
  ['bo.yaml', ['caller', 'add', 'bo', '--subject', 'bo'], 'config/callers/bo.yaml'],
  [
    'schedules',
    ['schedule', 'add', 'ana/a', '--schedule', '@daily', '--image', 'a', 'ls'],
    'config/schedules/ana/a.yaml',
  ],
  ['ana.yaml', ['synth'], 'config/callers/ana.yaml'],
  ['[Ss]cripts', ['init', '--repo-url', ARGOCD.repoURL], 'scripts/paddock-push'],
])('the rule %s stops %j, and the mend that is named works', (rule, command, path) => {
  const space = checkout({ ...configOf(), '.gitignore': `${rule}\n` });
  const refused = space.paddock(...command);
  expect(refused).toMatchObject(refusal(`keeps ${path}`));

  space.write({ '.gitignore': [rule, ...refused.stderr.match(/!\/\S+/g)].join('\n') });
  expect(space.paddock(...command).status).toBe(0);
  expect(space.commit().git('status', '--porcelain', '--ignored')).toBe('');
});

test('check fails on a file that is on disk and not in git, and passes once git has it', () => {
  const space = checkout(configOf({ runs: { ship: SCANNING } })).synth();
  space.write({ '.gitignore': '*secret*\n.DS_Store\n', 'dist/.DS_Store': '' }).commit();
  expect(space.paddock('check')).toMatchObject(refusal(SCAN));
  space.git('add', '--force', SCAN);
  expect(space.paddock('check').status).toBe(0);
});

test('the files of a base count, and those behind a link', () => {
  const space = checkout({
    ...configOf({ main: { extends: '../base' } }),
    'base/paddock.yaml': { version: 1 },
    'private/bo.yaml': { subject: 'bo' },
    '.gitignore': 'base\nprivate\n',
  });
  symlinkSync('../../private/bo.yaml', space.path('config/callers/bo.yaml'));
  expect(space.paddock('synth').stderr).toMatch(/keeps base\/paddock.yaml [^]* keeps private\/bo.yaml /);
});

test('a program that writes the output is stopped too', () => {
  const space = checkout({ ...configOf({ runs: { ship: SCANNING } }), '.gitignore': '*secret*\n' });
  const installation = Paddock.fromConfig(new App(), 'paddock', space.path('config'));
  expect(() => installation.write(space.path('dist'))).toThrow(SCAN);
});

test('a repository that git cannot be asked about is refused', async () => {
  expect(await paddock(checkout(configOf()), ['synth'], { PATH: '/nowhere' })).toMatchObject(refusal('install git'));
});
