import { spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';

export const ROUNDS = Number(process.env.ROUNDS ?? 5);

/** Wall seconds and peak megabytes of a whole process, whose output goes to a file. Needs GNU time. */
export function measure(command, args, outputFile) {
  const output = openSync(outputFile, 'w');
  const start = performance.now();
  const { status, stderr, error } = spawnSync('/usr/bin/time', ['-f', '%M', command, ...args], {
    stdio: ['ignore', output, 'pipe'],
    encoding: 'utf8',
  });
  const seconds = (performance.now() - start) / 1000;
  closeSync(output);
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed: ${error?.message ?? stderr}`);
  return { seconds, megabytes: (Number(stderr.trim().split('\n').at(-1)) * 1024) / 1e6 };
}

export function summary(samples) {
  const times = samples.map(({ seconds }) => seconds).sort((a, b) => a - b);
  const megabytes = Math.max(...samples.map((sample) => sample.megabytes));
  const median = times[Math.floor(times.length / 2)];
  const memory = megabytes ? `, ${megabytes.toFixed(0)} MB` : '';
  return {
    median,
    text: `${median.toFixed(2)} s (${times[0].toFixed(2)} to ${times.at(-1).toFixed(2)})${memory}`,
  };
}
