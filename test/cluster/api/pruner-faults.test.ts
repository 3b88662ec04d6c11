import { expect, test } from 'vitest';
import { kubectl } from '../support/kubectl.js';
import { create, PrunerStage, summaryOf } from '../support/pruner-stage.js';

const stage = new PrunerStage('faults');
const EXPIRED = { notes: { expires: '2020-01-01T00:00:00Z' } };

/** A proxy that answers every request that `matches` with one status. */
const failing = (status, matches) =>
  stage.proxy((exchange) => {
    if (!matches(exchange)) return undefined;
    exchange.answer(status);
    return 'handled';
  });

const FAULTS = {
  'a 500': ({ answer }) => answer(500, '{"message":"etcdserver: leader changed"}'),
  'a 503': ({ answer }) => answer(503, '<html>upstream connect error</html>'),
  'a 429': ({ answer }) => answer(429, 'Too many requests, please try again later.'),
  'a dropped connection': ({ drop }) => drop(),
  'a lost answer': ({ ask, drop }) => ask().then(drop),
  'half an answer': async ({ ask, answer }) => answer(200, (await ask()).body.slice(0, 20)),
};

test.each(Object.entries(FAULTS))('%s at the first try of every request does not stop a pass', async (_name, fault) => {
  const ns = await stage.caller();
  const claim = ns.keptClaim('cache', EXPIRED);
  create({ ...claim, metadata: { ...claim.metadata, finalizers: ['example.com/linger'] } });
  const tried = new Set();
  const proxy = await stage.proxy(async (exchange) => {
    const request = `${exchange.method} ${exchange.path}`;
    if (tried.has(request)) return undefined;
    tried.add(request);
    // The first request of all gets through: a cluster that has never answered is not tried again.
    if (tried.size === 1) return undefined;
    await fault(exchange);
    return 'handled';
  });
  expect(await stage.pass({ proxy: proxy.url })).toEqual(['delete cache']);
  expect([ns.present(), ns.events('PruningAbandoned')]).toEqual([[], []]);
});

test('a request that hangs is tried again, and Retry-After is waited for', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const times = [];
  const proxy = await stage.proxy(({ method, answer }) => {
    if (method !== 'DELETE' || times.push(Date.now()) > 2) return undefined;
    if (times.length === 2) answer(429, 'Too many requests', { 'retry-after': '2' });
    return 'handled';
  });
  expect(await stage.pass({ proxy: proxy.url, retryPolicy: { answerMs: 3000 } })).toEqual(['delete cache']);
  expect(times[2] - times[1]).toBeGreaterThanOrEqual(1990);
});

/** Makes the API server give pods one at a time, and answers `expiries` requests for a later page with a 410. */
function expiringPages(expiries) {
  return failing(410, ({ path, query }) => {
    if (!path.endsWith('/pods')) return false;
    query.set('limit', '1');
    return query.has('continue') && expiries-- > 0;
  });
}

test('a list is read to its last page, and from the start after a 410', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED), ns.pod('a'), ns.pod('b'), ns.pod('c', { claim: 'cache' }));
  expect(await stage.pass({ proxy: (await expiringPages(2)).url })).toEqual(['unmark cache']);
});

test('after an incomplete list nothing in that namespace goes, while the others are pruned', async () => {
  const [broken, sound] = [await stage.caller(), await stage.caller()];
  create(broken.keptClaim('cache', EXPIRED), broken.pod('a'), broken.pod('b'), sound.keptClaim('cache', EXPIRED));
  const { status, stdout } = await stage.command([], (await expiringPages(Infinity)).url).ended;
  expect(status).toBe(1);
  expect(stdout).toContain(`fail   Namespace ${broken.namespace}: nothing was done here: could not list pods`);
  expect([broken.present(), sound.present()]).toEqual([['a', 'b', 'cache'], []]);
});

test('retries end, and a Job that cannot be deleted holds the rest of its run but no other', async () => {
  const ns = await stage.caller();
  create(ns.job('job', { run: 'a', suspend: true }));
  create(ns.configMap('map', { run: 'a' }), ns.service('other', { run: 'b' }));
  await ns.settled();
  await stage.pass();
  const isTheJob = ({ method, path }) => method === 'DELETE' && path.endsWith('/jobs/job');
  const proxy = await failing(500, isTheJob);
  expect((await stage.pass({ proxy: proxy.url })).sort()).toEqual(['delete other', 'fail job']);
  expect(proxy.seen.filter(isTheJob)).toHaveLength(5);
  expect(ns.present()).toEqual(['job', 'map']);
});

test('nothing is deleted that cannot be recorded', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const proxy = await failing(500, ({ path }) => path.endsWith('/events'));
  expect(await stage.pass({ proxy: proxy.url })).toEqual(['fail cache']);
  expect(ns.present()).toEqual(['cache']);
});

test('a Job stays while the old expiry of its claim cannot be taken off', async () => {
  const ns = await stage.caller();
  create(ns.job('job', { run: 'a', suspend: true, claim: 'cache' }));
  await ns.settled();
  await stage.pass();
  create(ns.keptClaim('cache', EXPIRED));
  const proxy = await failing(500, ({ method, path }) => method === 'PATCH' && path.endsWith('/cache'));
  expect(await stage.pass({ proxy: proxy.url })).toEqual(['fail cache']);
  expect(ns.present()).toEqual(['cache', 'job']);
});

test('with Applications that cannot be listed, marks are cleared and nothing is deleted', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const proxy = await failing(503, ({ path }) => path.endsWith('/applications'));
  expect(await stage.pass({ proxy: proxy.url })).toEqual(['unmark cache', 'fail faults-root']);
});

test('a pruner that may not ask the ApplicationSets deletes nothing, and names the right', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const proxy = await failing(403, ({ path }) => path.endsWith('/status'));
  const report = await stage.report({ proxy: proxy.url });
  expect(summaryOf(report)).toEqual(['unmark cache', 'fail faults-callers']);
  expect(report.actions.at(-1).reason).toContain('patch applicationsets.argoproj.io/status');
});

test('a refusal names the missing right', async () => {
  const { namespace } = await stage.caller();
  kubectl(['delete', 'rolebinding', 'faults-pruner', '-n', namespace]);
  const report = await stage.report();
  expect(summaryOf(report)).toEqual([`fail ${namespace}`]);
  expect(report.actions[0].reason).toContain(
    `system:serviceaccount:faults-system:faults-pruner lacks the right to list pods in the namespace ${namespace}`,
  );
});

test('a cluster that does not answer gets one line and exit code 3', async () => {
  const proxy = await stage.proxy(({ drop }) => drop() ?? 'handled');
  const { status, stdout, stderr } = await stage.command([], proxy.url).ended;
  expect([status, stdout, proxy.seen.length]).toEqual([3, '', 1]);
  expect(stderr).toMatch(/^no answer from the cluster at http:\/\/127\.0\.0\.1:\d+: .+\n$/);
});
