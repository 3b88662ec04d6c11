// Times `run add` against a whole synth, and ten of paddock-push at once against one. Every result is checked.
import { match, strictEqual } from 'node:assert';
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { writeFleet } from './synth/fleet.mjs';
import { measure, ROUNDS, summary } from './synth/measure.mjs';

const [PADDOCK, PUSH] = [resolve('lib/cli/main.js'), resolve('templates/paddock-push')];
const TASK = ['--image', 'busybox:1', '--', 'true'];
const scratch = mkdtempSync(join(tmpdir(), 'paddock-bench-'));
const env = {
  ...process.env,
  PATH: join(scratch, 'bin') + delimiter + process.env.PATH,
  GIT_AUTHOR_NAME: 'CI',
  GIT_COMMITTER_NAME: 'CI',
  EMAIL: 'ci@example.com',
};

const git = (...args) => execFileSync('git', args, { env, stdio: 'pipe' });
const paddock = (...args) => measure(process.execPath, [PADDOCK, ...args], join(scratch, 'printed'));

function commit() {
  git('add', '--all');
  git('-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'Change');
}

function enterFleet(size) {
  process.chdir(mkdtempSync(join(scratch, 'fleet-')));
  writeFleet('config', size);
  paddock('synth');
  git('init', '--initial-branch', 'main');
  commit();
}

/** Each round starts in a clean checkout. */
function runAdd(layout, size) {
  enterFleet(size);
  const rounds = Array.from({ length: ROUNDS }, (_, round) => {
    const add = paddock('run', 'add', `c${5000 + round}/added`, ...TASK);
    const whole = paddock('synth');
    match(readFileSync(join(scratch, 'printed'), 'utf8'), / 0 added, 0 changed, 0 removed/);
    commit();
    return [add, whole];
  });
  const [add, whole] = [0, 1].map((side) => summary(rounds.map((round) => round[side])));
  const ratio = (add.median / whole.median).toFixed(3);
  console.log(`10000 callers ${layout}: run add ${add.text}; synth ${whole.text}; ratio ${ratio}; same bytes`);
}

/** Each from a fresh clone of its own, as in CI. Gives the seconds until the last has landed. */
async function pushAtOnce(callers, run = TASK) {
  const jobs = mkdtempSync(join(scratch, 'jobs-'));
  const [remote, clones] = [join(jobs, 'remote'), callers.map((_, index) => join(jobs, `${index}`))];
  git('clone', '--bare', '.', remote);
  for (const clone of clones) git('clone', '--depth=1', `file://${remote}`, clone);
  execFileSync('sync');

  const start = performance.now();
  const push = (cwd, index) =>
    promisify(execFile)('bash', [PUSH, 'Run', 'paddock', 'run', 'add', `${callers[index]}/p${index}`, ...run], {
      cwd,
      env,
    });
  await Promise.all(clones.map(push));
  const seconds = (performance.now() - start) / 1000;

  git('-C', clones[0], 'pull', '--ff-only', 'origin', 'main');
  const files = readdirSync(join(clones[0], 'config/runs'), { recursive: true });
  strictEqual(files.filter((path) => /\/p\d\.yaml$/.test(path)).length, callers.length);
  execFileSync(PADDOCK, ['check'], { cwd: clones[0], stdio: 'pipe' });
  rmSync(jobs, { recursive: true });
  return { seconds };
}

async function pushes() {
  enterFleet({ callers: 100, runs: 300 });
  const [withNeeds, task] = [join(scratch, 'needs.json'), { image: 'busybox:1', cmds: ['true'] }];
  writeFileSync(withNeeds, JSON.stringify({ tasks: { build: task, test: { ...task, needs: ['build'] } } }));
  const cases = {
    'one push': [['c0']],
    'ten pushes of ten callers': [Array.from({ length: 10 }, (_, index) => `c${index}`)],
    'ten pushes of one caller': [Array(10).fill('c0')],
    // Their workspaces count against one quota, so each retry renders the caller again.
    'ten pushes of one caller, with needs': [Array(10).fill('c0'), ['--file', withNeeds]],
  };
  let one;
  for (const [name, [callers, run]] of Object.entries(cases)) {
    const samples = [];
    while (samples.length < ROUNDS) samples.push(await pushAtOnce(callers, run));
    const { median, text } = summary(samples);
    one ??= median;
    console.log(`100 callers with 300 runs, ${name}: ${text}; ${(median / one).toFixed(1)} times one`);
  }
}

try {
  mkdirSync(join(scratch, 'bin'));
  symlinkSync(PADDOCK, join(scratch, 'bin/paddock'));
  console.log('Medians, ranges and peak memory. Synth has nothing to write here.');
  runAdd('in paddock.yaml', { callers: 10_000, runs: 300 });
  runAdd('in a file each', { callers: 10_000, runs: 300, inFiles: true });
  await pushes();
} finally {
  process.chdir(tmpdir());
  rmSync(scratch, { recursive: true, force: true });
}
