// What verify, diff and explain say of links between callers.
import { describe, expect, test } from 'vitest';
import { diff } from '../../src/review/diff/diff.js';
import { explain } from '../../src/review/explain.js';
import { guaranteesJson } from '../../src/review/report/guarantees.js';
import { verifyLive } from '../../src/review/verify/live.js';
import { render, runOf } from '../support/config.js';
import { link, namespaceOf, teams } from '../support/links.js';
import { changesBetween } from './diff/in-process.js';
import { block, namespaceNamed } from './support/hand-edits.js';
import { outputOf, verifiedOutput } from './support/rendered.js';

const [PAYMENTS, SEARCH, MAIL] = ['payments', 'search', 'mail'].map(namespaceOf);
const [IN, OUT] = ['paddock-links-in', 'paddock-links-out'];
const VAULT = { vault: { namespace: 'vault', podLabels: { app: 'vault' }, ports: [8200] } };

/** An edit of each object with this name. */
const of = (name, change) => (object) => object.metadata.name === name && change(object);
const treeOf = (rendered, change = () => {}) => {
  const { common, callers } = outputOf(rendered, change);
  return [...common.files, ...[...callers.values()].flat()];
};
const brokenIn = ({ broken }) => broken.map(({ guarantee, caller, witness }) => `${guarantee} ${caller}: ${witness}`);

describe('verify', () => {
  test('lists both halves of a link under callers-apart, and a namespace under named-traffic', async () => {
    const callers = link({ podLabels: { app: 'web' } }, {});
    Object.assign(callers.search.allowedEgress, VAULT);
    const { broken, exceptions } = verifiedOutput(await render(teams(callers)));
    expect(broken).toEqual([]);
    expect(
      exceptions.map((each) => `${each.guarantee} ${each.callers} ${each.setting}: ${each.summary}`).sort(),
    ).toEqual([
      'callers-apart payments allowedIngress.search: open pods are reached by open pods of the caller search with app=web on TCP 8080',
      'callers-apart search allowedEgress.payments: open pods reach open pods of the caller payments on TCP 8080',
      'named-traffic search allowedEgress.vault: open and proxy pods reach pods with app=vault in namespace vault on TCP 8200',
    ]);
  });

  test.each([
    ['no egress half', of(OUT, ({ spec }) => (spec.egress = [])), /^callers-apart payments: .*search has no half/],
    ['no ingress half', of(IN, ({ spec }) => (spec.ingress = [])), /^callers-apart search: .*payments has no half/],
    ['a port more', of(IN, ({ spec }) => spec.ingress[0].ports.push({ port: 22 })), /no half of a link for TCP 22$/],
    ['all ports', of(OUT, ({ spec }) => delete spec.egress[0].ports), /^callers-apart search: .* on all ports/],
    ['a named port', of(IN, ({ spec }) => spec.ingress[0].ports.push({ port: 'ssh' })), /^callers-apart payments/],
    [
      'another caller',
      of(IN, ({ spec }) => Object.assign(spec.ingress[0].from[0], namespaceNamed(MAIL))),
      /^callers-apart payments: .*mail has no half/,
    ],
    [
      'a namespace of no caller',
      of(OUT, ({ spec }) => Object.assign(spec.egress[0].to[0], namespaceNamed('kube-system'))),
      /^callers-apart search: .*no other caller's namespace/,
    ],
    ['a second peer', of(IN, ({ spec }) => spec.ingress[0].from.push(namespaceNamed(MAIL))), /^callers-apart payments/],
    ['a range', of(OUT, ({ spec }) => spec.egress[0].to.push(block('10.0.0.0/8'))), /^named-traffic search/],
    [
      'proxies that may call',
      of(IN, ({ spec }) => delete spec.ingress[0].from[0].podSelector),
      /^callers-apart payments/,
    ],
    ['limited pods that call', of(OUT, ({ spec }) => (spec.podSelector = {})), /^limited-pods search/],
    ['limited pods that are called', of(IN, ({ spec }) => (spec.podSelector = {})), /^limited-pods payments/],
    [
      'a second direction',
      of(IN, ({ spec }) => Object.assign(spec, { policyTypes: ['Ingress', 'Egress'], egress: [{}] })),
      /^metadata payments/,
    ],
    [
      'a policy that is never pruned',
      of(IN, ({ metadata }) => (metadata.annotations['argocd.argoproj.io/sync-options'] = 'Prune=false')),
      /^delivery payments: .*keep its links open/,
    ],
  ])('takes no link with %s', async (_title, change, breach) => {
    expect(brokenIn(verifiedOutput(await render(teams(link())), change))).toContainEqual(expect.stringMatching(breach));
  });

  test("takes no entry with a namespace that is a caller's, even with both ends", async () => {
    const callers = {
      payments: { allowedIngress: { x: { namespace: 'from', ports: [8080] } } },
      search: { allowedEgress: { x: { namespace: 'to', ports: [8080] } } },
    };
    const toCallers = (object) =>
      Object.assign(
        object,
        JSON.parse(JSON.stringify(object).replace(':"from"', `:"${SEARCH}"`).replace(':"to"', `:"${PAYMENTS}"`)),
      );
    expect(brokenIn(verifiedOutput(await render(teams(callers)), toCallers)).sort()).toEqual([
      'callers-apart payments: an open pod is reached by a pod of the caller search on TCP 8080',
      'callers-apart search: an open pod reaches a pod of the caller payments on TCP 8080',
    ]);
  });

  test('on a cluster, takes only the links that git has', async () => {
    const [none, narrow, wide] = await Promise.all(
      [{}, link({ podLabels: { app: 'web' } }), link()].map((callers) => render(teams(callers))),
    );
    const live = (git, { objects }) => {
      const onCluster = objects.filter(({ kind }) => /^(Namespace|NetworkPolicy|Validating.*)$/.test(kind));
      return brokenIn(guaranteesJson(verifyLive(outputOf(git), onCluster)));
    };
    const unknown = expect.stringMatching(/^callers-apart .*git has no such link$/);
    expect(live(wide, wide)).toEqual([]);
    expect(live(none, wide)).toEqual([unknown, unknown]);
    expect(live(narrow, wide)).toEqual([unknown, unknown]);
  });
});

describe('diff', () => {
  const between = async (...sides) =>
    changesBetween(...(await Promise.all(sides.map(async (callers) => treeOf(await render(teams(callers)))))));
  const line = (effect, text) => `${effect} network [payments,search] open pods of search ${text}`;
  const WEB = { podLabels: { app: 'web' } };

  test.each([
    [{}, link(), [line('widen', 'can now reach open pods of payments on TCP 8080')]],
    [link(), {}, [line('narrow', 'can no longer reach open pods of payments on TCP 8080')]],
    [link(), link({ ports: [8080, 9090] }), [line('widen', 'can now reach open pods of payments on TCP 9090')]],
    [
      {},
      link(WEB, { podLabels: { app: 'api' } }),
      [line('widen', 'with app=web can now reach open pods of payments with app=api on TCP 8080')],
    ],
    // In these two, only one caller's files differ.
    [link(WEB, {}), link(), [line('widen', 'can now reach open pods of payments on TCP 8080')]],
    [
      link(),
      link({}, WEB),
      [
        line(
          'narrow',
          'can no longer reach open pods of payments on TCP 8080; the link stays open for other podLabels',
        ),
      ],
    ],
    [link({ ports: [1, 2] }), link({ ports: ['1-2'] }), []],
  ])('from %j to %j', async (before, after, lines) => {
    expect(await between(before, after)).toEqual(lines);
  });

  test('names the link of a caller that is added', async () => {
    const shop = { shop: link().search, payments: link({ caller: 'shop' }).payments };
    expect(await between({}, shop)).toContain(
      'widen network [payments,shop] open pods of shop can now reach open pods of payments on TCP 8080',
    );
  });

  test('reports half a link that is written by hand as a broken guarantee', async () => {
    const rendered = await render(teams(link()));
    const more = of(IN, ({ spec }) => spec.ingress[0].ports.push({ port: 22 }));
    const entries = diff(...[undefined, more].map((change) => ({ folder: 'dist', tree: treeOf(rendered, change) })));
    expect(entries).toMatchObject([{ effect: 'widen', area: 'security', callers: ['payments'] }]);
  });
});

describe('explain', () => {
  const ask = async (callers, question) => {
    const tasks = { open: runOf().tasks.go, listed: runOf({ network: { allow: ['example.com', 'mail'] } }).tasks.go };
    const runs = { 'config/runs/search/a.yaml': { tasks }, 'config/runs/payments/a.yaml': { tasks } };
    const [source, destination, port, pod] = question.split(' ');
    return explain(outputOf(await render({ ...teams(callers), ...runs })), { source, destination, port, pod });
  };

  test('names the rule and the setting at both ends', async () => {
    expect(await ask(link(), 'search payments 8080')).toMatchObject({
      allowed: true,
      summary: 'an open pod of search may reach an open pod of payments on TCP 8080',
      reasons: [
        { rule: `${OUT} egress[0]`, setting: 'allowedEgress.payments', place: expect.stringContaining(SEARCH) },
        { rule: `${IN} ingress[0]`, setting: 'allowedIngress.search', place: expect.stringContaining(PAYMENTS) },
      ],
      warnings: [],
    });
  });

  test.each([
    ['search payments 8081', false, /but only on TCP 8080/],
    ['search payments 8080/udp', false, /but only on TCP 8080/],
    ['payments search 8080', false, /allowedEgress needs an entry with caller: search/],
    ['mail payments 8080', false, /allowedIngress needs an entry with caller: mail/],
    ['search payments 8080 proxy', false, /leaves out limited tasks, proxies/],
    ['search/a/listed payments 8080', false, /leaves out limited tasks/],
    ['search payments/a/listed 8080', false, /leaves out limited tasks/],
    ['search/a/open payments/a/open 8080', true, /an ingress rule allows it/],
    ['search/a/listed mail 443', true, /the allow list has mail:443/],
  ])('%s', async (question, isAllowed, reason) => {
    const { allowed, reasons } = await ask(link(), question);
    expect([allowed, reasons.map(({ text }) => text).join()]).toEqual([isAllowed, expect.stringMatching(reason)]);
  });

  test('says which labels the pods need, and judges a task by those that it has', async () => {
    const callers = link({ podLabels: { app: 'web' } }, { podLabels: { app: 'api' } });
    expect((await ask(callers, 'search payments 8080')).summary).toBe(
      'an open pod of search with app=web may reach an open pod of payments with app=api on TCP 8080',
    );
    expect((await ask(callers, 'search/a/open payments 8080')).allowed).toBe(false);
    expect((await ask(callers, 'search payments/a/open 8080')).allowed).toBe(false);
  });

  test("warns where only the caller's own half refuses, and a range may get round it", async () => {
    const callers = link({}, { podLabels: { app: 'api' } });
    callers.search.allowedEgress.pods = { cidr: '10.244.0.0/16', ports: [8080] };
    expect(await ask(callers, 'search payments/a/open 8080')).toMatchObject({
      allowed: false,
      warnings: [expect.stringContaining('some network plugins allow the connection')],
    });
  });

  test('answers for a namespace of allowedEgress', async () => {
    const callers = { search: { allowedEgress: VAULT } };
    expect(await ask(callers, 'search vault 8200')).toMatchObject({
      summary: 'an open pod of search may reach a pod in namespace vault with app=vault on TCP 8200',
      reasons: [{ setting: 'allowedEgress.vault' }],
      warnings: [expect.stringContaining('must allow it too')],
    });
    expect((await ask(callers, 'search vault 8201')).allowed).toBe(false);
    await expect(ask(callers, 'mail vault 8200')).rejects.toThrow('no namespace in its allowedEgress');
  });

  test("takes a caller's namespace for the caller, and its own name for a namespace of allowedEgress", async () => {
    const callers = link();
    callers.search.allowedEgress.old = { namespace: 'search', ports: [80] };
    expect((await ask(callers, `search ${PAYMENTS} 8080`)).summary).toContain('may reach an open pod of payments');
    expect((await ask(callers, 'search search 81')).summary).toContain('may not reach a pod in namespace search');
  });

  test("answers where a namespace has its caller's name", async () => {
    const named = (text) => text.replaceAll(PAYMENTS, 'payments').replaceAll(SEARCH, 'search');
    const texts = Object.entries((await render(teams(link()))).texts).map((file) => file.map(named));
    const question = { source: 'search', destination: 'payments', port: '8080' };
    expect(explain(outputOf({ texts: Object.fromEntries(texts) }), question)).toMatchObject({
      allowed: true,
      reasons: [{ setting: 'allowedEgress.payments' }, { setting: 'allowedIngress.search' }],
    });
  });

  test('takes a name for the shared service before the caller, and says how to ask for the caller', async () => {
    const callers = link();
    callers.search.services = { payments: { image: 'a:1', ports: [1] } };
    expect(await ask(callers, 'search payments 8080')).toMatchObject({
      allowed: false,
      warnings: [expect.stringContaining('write payments/')],
    });
    expect((await ask(callers, 'search payments/ 8080')).allowed).toBe(true);
  });
});
