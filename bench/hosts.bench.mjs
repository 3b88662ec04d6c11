// Times a cold `paddock synth` of runs that all inherit one allow list. A longer list should add little.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFleet } from './synth/fleet.mjs';
import { measure, ROUNDS, summary } from './synth/measure.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'paddock-bench-'));
const [out, printed] = [join(scratch, 'dist'), join(scratch, 'printed')];

function coldSynth(config) {
  rmSync(out, { recursive: true, force: true });
  return measure(process.execPath, ['lib/cli/main.js', 'synth', '--config', config, '--out', out], printed);
}

try {
  console.log('10 callers with 1,000 runs. Medians, ranges and peak memory.');
  for (const hosts of [0, 1, 500]) {
    const config = join(scratch, `config-${hosts}`);
    writeFleet(config, { callers: 10, runs: 1000, hosts });
    const { text } = summary(Array.from({ length: ROUNDS }, () => coldSynth(config)));
    console.log(`${hosts === 0 ? 'An open network' : `An allow list of ${hosts}`}: ${text}`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
