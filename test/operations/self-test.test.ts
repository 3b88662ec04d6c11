// What the self-test leaves out or refuses. The cluster tests run it.
import { expect, test } from 'vitest';
import { selfTestRun } from '../../src/operations/self-test.js';
import { configOf, load } from '../support/config.js';

function selfTest({ main = { networkPolicy: 'enforced' }, ana = {}, host = 'public.test', image = undefined } = {}) {
  const { installation, callers } = load(configOf({ main, ana }));
  const { text, leftOut } = selfTestRun({ installation, caller: callers[0], host, image });
  const { tasks } = load(configOf({ main, ana, runs: { fence: text } })).runs[0];
  return { leftOut, tasks, networks: Object.fromEntries(tasks.map(({ name, network }) => [name, network])) };
}

test('a host without a port is tried on 443 alone', () => {
  const { leftOut, networks } = selfTest();
  expect([leftOut, networks]).toEqual([
    [],
    { open: 'open', none: 'none', 'allow-list': { allow: ['public.test:443'] } },
  ]);
});

test('under unenforced it says that no fence is tried, and still tries a claim', () => {
  const { leftOut, networks, tasks } = selfTest({ main: { networkPolicy: 'unenforced' } });
  expect(networks).toEqual({ open: 'open', claim: 'open' });
  expect(tasks.map(({ workspace }) => workspace)).not.toContain(undefined);
  expect(leftOut).toEqual([
    'the task none is left out: paddock.yaml states networkPolicy: unenforced',
    'the task allow-list is left out: paddock.yaml states networkPolicy: unenforced',
    expect.stringContaining('no fence is tried'),
  ]);
});

test("it keeps within the caller's network, pools and duration", () => {
  const { leftOut, tasks } = selfTest({
    main: { networkPolicy: 'enforced', pools: { safe: { runtimeClass: 'gvisor' } } },
    ana: {
      maxNetwork: { allow: ['public.test'] },
      defaultNetwork: 'none',
      allowedPools: ['safe'],
      maxTaskDuration: '2m',
    },
  });
  expect(leftOut).toEqual([expect.stringMatching(/^the task open is left out: .* ana's maxNetwork \(public.test/)]);
  expect(tasks.map(({ name, pool, timeout }) => [name, pool.runtimeClass, timeout])).toEqual([
    ['allow-list', 'gvisor', 120],
    ['none', 'gvisor', 120],
  ]);
});

test('a caller that may not use busybox is told to name an image', () => {
  const ana = { allowedImages: ['registry.example.com/*'] };
  expect(() => selfTest({ ana })).toThrow(/ana's allowedImages forbids .*busybox.*--image$/);
  expect(selfTest({ ana, image: 'registry.example.com/box:1' }).tasks[0].steps[0].image).toBe(
    'registry.example.com/box:1',
  );
});

test.each([
  ['*.public.test', 'is no host'],
  ['public.test; true', 'is no host'],
  ['10.99.0.10', 'is denied to ana'],
])('the host %s is refused', (host, message) => {
  expect(() => selfTest({ host })).toThrow(message);
});
