import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Long stories, which would otherwise end alone. */
const FIRST = /adopt|gitops|pruner\.test|newcomer|schedules|services/;

class LongFirst extends BaseSequencer {
  override async sort(files) {
    const isLong = ({ moduleId }) => Number(FIRST.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

const UNDER_REAL_PLUGINS = 'test/cluster/full/{adopt,links,network,platform,self-test,services}.test.ts';

const suite = (name, ...more) => ({
  test: { name, include: [`test/cluster/${name}/*.test.ts`, ...more], testTimeout: 900_000, hookTimeout: 900_000 },
});

export default defineConfig({
  test: {
    // Files mostly wait, each on an installation of its own, so more of them run at once than there are cores.
    // Those of `api` wait least, and each of `faults` disturbs the whole lab.
    maxWorkers: process.argv.includes('--project=faults') ? 1 : process.argv.includes('--project=api') ? 3 : 5,
    sequence: { sequencer: LongFirst },
    reporters: ['verbose'],
    projects: [
      suite('api'),
      suite('full'),
      suite('pipeline'),
      suite('faults'),
      suite('kueue'),
      suite('oldest', 'test/cluster/api/{validation,admission*}.test.ts'),
      suite('kube-router', UNDER_REAL_PLUGINS),
      suite('azure-npm', UNDER_REAL_PLUGINS),
    ],
  },
});
