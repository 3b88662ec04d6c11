import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Runs a script in a lab of its own, after the lab's commands in `before`. Needs what the lab needs. */
export function inLab(script, ...before) {
  // Applications are compared every 3 minutes, as by default. The ApplicationSets look every 5 s, in place of a webhook.
  const env = { ...process.env, LAB_DIR: join(tmpdir(), `paddock-lab-bench-${process.pid}`), LAB_RESYNC: '180' };
  // Go's default, since the lab's own spends memory for speed.
  env.GOGC = '100';
  const lab = (...args) => execFileSync('test/lab/lab', args, { env, stdio: 'inherit' });
  try {
    lab('up', 'node', 'argocd');
    for (const command of before) lab(command);
    lab('exec', process.execPath, script);
  } finally {
    lab('down');
  }
}
