import { expect, onTestFinished, test, vi } from 'vitest';
import { RunProgress } from '../../src/cli/follow-run.js';

test('without a terminal, wait says what it waits for when that changes, and once a minute', () => {
  vi.useFakeTimers();
  vi.stubEnv('TERM', 'dumb');
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs().restoreAllMocks());
  const queued = { state: 'waiting', reason: { code: 'quota', detail: 'full' }, tasks: [] };
  const running = { state: 'running', tasks: [{ name: 'test', state: 'running' }] };

  const progress = new RunProgress('ana/job', true);
  for (let seconds = 0; seconds < 120; seconds += 5) {
    progress.show(seconds < 20 ? queued : running);
    vi.advanceTimersByTime(5000);
  }

  expect(write.mock.calls.flat()).toEqual([
    '0s ana/job is waiting - quota: full\n',
    '20s ana/job is running (task test)\n',
    '1m20s ana/job is running (task test)\n',
  ]);
});
