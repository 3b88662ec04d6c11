// Times a cold `paddock synth` against `helm template`, in turns, and checks that both make the same objects.
import { deepStrictEqual } from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { writeFleet } from './synth/fleet.mjs';
import { measure, ROUNDS, summary } from './synth/measure.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'paddock-bench-'));
const [out, printed] = [join(scratch, 'dist'), join(scratch, 'printed')];

function findHelm() {
  if (spawnSync('helm', ['version']).status === 0) return 'helm';
  const prefix = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'lab-tools/helm');
  if (!existsSync(prefix))
    execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'kubernetes-helm']);
  return join(prefix, 'bin/helm');
}

const paddock = (...args) => measure(process.execPath, ['lib/cli/main.js', ...args], printed);

function coldSynth(config) {
  rmSync(out, { recursive: true, force: true });
  execFileSync('sync');
  return paddock('synth', '--config', config, '--out', out);
}

function fleet(size) {
  const config = mkdtempSync(join(scratch, 'config-'));
  writeFleet(config, size);
  return config;
}

const repeated = (run) => summary(Array.from({ length: Math.min(ROUNDS, 3) }, run));

function checkSameObjects(helmOutput, callers) {
  const byIdentity = (objects) =>
    new Map(objects.map((each) => [`${each.kind} ${each.metadata.namespace} ${each.metadata.name}`, each]));
  const files = readdirSync(join(out, 'callers'), { recursive: true }).filter((path) => path.endsWith('.yaml'));
  const ours = byIdentity(files.flatMap((path) => loadAll(readFileSync(join(out, 'callers', path), 'utf8'))));
  const theirs = byIdentity(loadAll(readFileSync(helmOutput, 'utf8')).filter(Boolean));
  deepStrictEqual([ours.size, theirs.size], [10 * callers, 10 * callers]);
  for (const [identity, object] of theirs) deepStrictEqual(ours.get(identity), object);
}

function againstHelm(helm, callers) {
  const config = fleet({ callers });
  const helmOutput = join(scratch, 'helm.yaml');
  const template = () =>
    measure(helm, ['template', 'bench/synth/chart', '-f', join(config, 'paddock.yaml')], helmOutput);
  const rounds = Array.from({ length: ROUNDS }, () => [coldSynth(config), template()]);
  checkSameObjects(helmOutput, callers);
  const [ours, theirs] = [0, 1].map((side) => summary(rounds.map((round) => round[side])));
  console.log(
    `${callers} callers: synth ${ours.text}; helm ${theirs.text}; ratio ${(ours.median / theirs.median).toFixed(2)}; same objects`,
  );
  console.log(
    `${callers} callers, nothing to change: ${repeated(() => paddock('synth', '--config', config, '--out', out)).text}`,
  );
  return ours.median;
}

function withRuns(runs) {
  const config = fleet({ callers: 100, runs });
  const { median, text } = repeated(() => coldSynth(config));
  console.log(`100 callers with ${runs} runs: synth ${text}`);
  return median;
}

try {
  const helm = findHelm();
  console.log(
    `Medians, ranges and peak memory. Helm ${execFileSync(helm, ['version', '--short'], { encoding: 'utf8' }).trim()}`,
  );
  const [fewCallers, manyCallers] = [1000, 10_000].map((callers) => againstHelm(helm, callers));
  const [fewRuns, manyRuns] = [1000, 10_000].map(withRuns);
  console.log(
    `Ten times the callers take ${(manyCallers / fewCallers).toFixed(1)} times as long, the runs ${(manyRuns / fewRuns).toFixed(1)}`,
  );
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
