import { expect, test } from 'vitest';
import { listed } from '../../pruner/support/manifests.js';
import { eventually, get, kubectl, list } from '../support/kubectl.js';
import { create, PrunerStage, summaryOf } from '../support/pruner-stage.js';

const stage = new PrunerStage('races');
const EXPIRED = { notes: { expires: '2020-01-01T00:00:00Z' } };
const lease = () => get('races-system', 'lease', 'races-pruner').spec;
const patchLease = (spec) =>
  kubectl(['patch', 'lease', 'races-pruner', '-n', 'races-system', '--type=merge', '-p', JSON.stringify({ spec })]);
const letLeaseLapse = () => patchLease({ renewTime: '2020-01-01T00:00:00.000000Z' });

/** A proxy that does something once, just before it passes on the first request that `matches`. */
function once(matches, act) {
  let done = false;
  return stage.proxy((exchange) => {
    if (done || !matches(exchange)) return undefined;
    done = true;
    return act(exchange);
  });
}

const isDeletion = ({ method }) => method === 'DELETE';
/** The pruner lists Applications after its snapshots and before its plan. */
const isBeforePlan = ({ path }) => path.endsWith('/applications');

test('a claim that a pod takes after it was listed stays', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const proxy = await once(isBeforePlan, () => void create(ns.pod('late', { claim: 'cache' })));
  const { actions } = await stage.report({ proxy: proxy.url });
  expect(actions).toMatchObject([{ action: 'keep', name: 'cache', reason: 'a pod or Job uses it' }]);
  expect(ns.present()).toEqual(['cache', 'late']);
});

test('a claim and a run that git declares again after the plan stay', async () => {
  const ns = await stage.caller();
  create(ns.configMap('map', { run: 'back' }), ns.keptClaim('cache', { notes: { 'keep-for': '0s' } }));
  expect(await stage.pass()).toEqual(['mark map', 'mark cache']);
  const proxy = await once(
    ({ path }) => path.endsWith(`/namespaces/${ns.namespace}`),
    () => void create(ns.sharedApplication([listed('cache')]), ns.runApplication('back')),
  );
  expect(await stage.pass({ proxy: proxy.url })).toEqual([]);
  expect(ns.present()).toEqual(['cache', 'map']);
});

test('an expired claim stays when a run arrives after the plan', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const arriving = ns.runApplication('new', [], { sync: { status: 'OutOfSync' } });
  arriving.metadata.labels = { ...arriving.metadata.labels, 'races.dev/caller': ns.namespace };
  const proxy = await once(
    ({ path }) => path.endsWith(`/namespaces/${ns.namespace}`),
    () => void create(arriving),
  );
  expect(await stage.pass({ proxy: proxy.url })).toEqual([]);
  expect(ns.present()).toEqual(['cache']);
});

test("the command refuses another cluster's config", async () => {
  const source = (path) => {
    const patch = { spec: { source: { repoURL: stage.installation.repoURL, path } } };
    kubectl(['patch', 'application', 'races-root', '-n', 'argocd', '--type=merge', '-p', JSON.stringify(patch)]);
  };
  source('us/dist/argocd');
  const ended = await stage.command().ended;
  source('dist/argocd');
  expect(ended).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('follows us/dist/argocd, not dist/argocd'),
  });
});

test('a claim that changes, or is made anew, just before its deletion stays, and its Event is withdrawn', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('changed', EXPIRED), ns.keptClaim('replaced', EXPIRED));
  const proxy = await stage.proxy(({ method, path }) => {
    if (method !== 'DELETE') return;
    if (path.endsWith('changed')) return void kubectl(['annotate', 'pvc', 'changed', '-n', ns.namespace, 'taken=yes']);
    kubectl(['delete', 'pvc', 'replaced', '-n', ns.namespace]);
    create(ns.keptClaim('replaced'));
  });
  expect(await stage.pass({ proxy: proxy.url })).toEqual([]);
  expect(ns.present()).toEqual(['changed', 'replaced']);
  expect(ns.events('PruningAbandoned')).toHaveLength(2);
  for (const { body } of proxy.seen.filter(isDeletion)) {
    expect(Object.keys(JSON.parse(body).preconditions)).toEqual(['uid', 'resourceVersion']);
  }
});

test('an object that another has just deleted counts as deleted', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const proxy = await once(isDeletion, () => void kubectl(['delete', 'pvc', 'cache', '-n', ns.namespace]));
  expect(await stage.pass({ proxy: proxy.url })).toEqual(['delete cache']);
});

test.each(['missing', 'free'])('of pruners that start at once with the Lease %s, only one works', async (state) => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  if (state === 'missing') kubectl(['delete', 'lease', 'races-pruner', '-n', 'races-system']);
  let letWinnerWork;
  const losersEnded = new Promise((resolve) => (letWinnerWork = resolve));
  const proxy = await stage.proxy(({ path }) => path === '/api/v1/namespaces' && losersEnded);
  let ended = 0;
  const start = () => stage.report({ proxy: proxy.url }).finally(() => ++ended === 3 && letWinnerWork());

  const reports = await Promise.all([start(), start(), start(), start()]);
  expect(reports.flatMap(summaryOf)).toEqual(['delete cache']);
  expect(reports.filter(({ actions }) => actions[0].reason.includes('is pruning'))).toHaveLength(3);
  expect(lease().holderIdentity).toBeUndefined();
});

test('a long pass renews its Lease, so that it is not taken over', async () => {
  let rival;
  const proxy = await once(isBeforePlan, async () => {
    // Unless the pass renews it, the Lease is now free for the rival.
    letLeaseLapse();
    await eventually(() => expect(lease().renewTime).not.toMatch(/^2020/));
    rival = await stage.report();
  });
  expect(await stage.pass({ proxy: proxy.url })).toEqual([]);
  expect(rival.actions[0].reason).toContain('is pruning');
});

test("a pruner that loses the Lease stops, and leaves the new holder's alone", async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('first', EXPIRED), ns.keptClaim('second', EXPIRED));
  const proxy = await once(isDeletion, async ({ ask }) => {
    await ask();
    patchLease({ holderIdentity: 'rival' });
    return 'handled';
  });
  const { actions } = await stage.report({ proxy: proxy.url, leaseSeconds: 12 });
  expect(actions.at(-1)).toMatchObject({ action: 'fail', reason: 'the Lease has gone to rival, so this pass stopped' });
  expect(ns.present()).toHaveLength(1);
  expect(lease().holderIdentity).toBe('rival');
  letLeaseLapse();
});

test('SIGTERM ends a pass with its report, and frees the Lease', async () => {
  const ns = await stage.caller();
  create(ns.keptClaim('cache', EXPIRED));
  const proxy = await once(isDeletion, () => pruner.child.kill('SIGTERM') && 'handled');
  const pruner = stage.command([], proxy.url);
  expect(await pruner.ended).toMatchObject({ status: 1, stdout: expect.stringContaining('SIGTERM stopped this pass') });
  expect(lease().holderIdentity).toBeUndefined();
});

test('after a kill at any write, later passes finish the work, and no deletion lacks its Event', async () => {
  const ns = await stage.caller();
  for (let fatal = 1; ; fatal++) {
    const run = `run-${fatal}`;
    const [job, policy, cache, service] = ['job', 'policy', 'cache', 'service'].map((name) => `${name}-${fatal}`);
    create(ns.job(job, { run }), ns.policy(policy, { run }), ns.keptClaim(cache, { notes: { 'keep-for': '0s' } }));
    // A Job that its controller is still writing to would refuse the mark.
    await eventually(() => expect(get(ns.namespace, 'job', job).status.active).toBe(1));
    expect(await stage.pass()).toHaveLength(3);
    create(ns.service(service, { run }));

    let writes = 0;
    const proxy = await stage.proxy(async ({ method, path, ask }) => {
      // A question to an ApplicationSet changes nothing in a namespace.
      if (method === 'GET' || path.endsWith('/status') || ++writes < fatal) return undefined;
      await ask();
      pruner.child.kill('SIGKILL');
      return 'handled';
    });
    const pruner = stage.command([], proxy.url);
    const { status } = await pruner.ended;

    letLeaseLapse();
    await eventually(async () => {
      for (let pass = 0; pass < 3; pass++) await stage.pass();
      expect([...ns.present(), ...list(ns.namespace, 'pods')]).toEqual([]);
    }, 30);
    const recorded = ns.events('Pruning').map(({ involvedObject }) => involvedObject.name);
    expect(recorded).toEqual(expect.arrayContaining([job, policy, cache, service]));
    if (status === 'SIGKILL') continue;
    // The Lease, a mark, an Event and a deletion each for the Job and the claim, and the Lease again.
    expect([status, fatal > 7]).toEqual([0, true]);
    break;
  }
});
