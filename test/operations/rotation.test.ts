import { expect, test } from 'vitest';
import { formatTime } from '../../src/core/time.js';
import { rotationNote } from '../../src/operations/runs/container-log.js';

const START = 1_800_000_000;
const ran = (seconds, from = START) => ({
  terminated: { startedAt: formatTime(from), finishedAt: formatTime(START + seconds) },
});

test.each([
  ['a log that begins with its step', ran(600), 1, 5e6, undefined],
  ['a short log that begins a little late', ran(600), 9, 100, undefined],
  ['a short log that begins late', ran(600), 10, 100, '10s'],
  ['a long log that begins a little late', ran(600), 2, 5e6, '2s'],
  ['the empty log of a quick step, read much later', ran(3), 900, 0, undefined],
  ['the empty log of a long step', ran(60), 900, 0, '1m'],
  ['the log of a running step', { running: { startedAt: formatTime(START) } }, 30, 100, '30s'],
  ['the log of a step that could not start', ran(0, 0), 900, 0, undefined],
])('%s', (_what, state, after, characters, lacking) => {
  const note = rotationNote({ name: 'step-1', state }, { from: START + after, characters });
  expect(note?.match(/its first (\w+):/)[1]).toBe(lacking);
});
