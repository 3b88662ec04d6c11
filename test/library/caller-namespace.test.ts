import { App, Chart } from 'cdk8s';
import { expect, test } from 'vitest';
import * as library from '../../src/index.js';
import { ANA, configOf, ISSUER, render } from '../support/config.js';

const { CallerNamespace, CallerRoles } = library;
const identity = { issuer: ISSUER, subject: '00417' };

test('the library exports what it promises to keep, and no more', () => {
  expect(Object.keys(library).sort()).toEqual(['CallerNamespace', 'CallerRoles', 'Paddock']);
});

test('in a chart with a namespace of its own, the constructs make the objects that synth makes', async () => {
  const settings = {
    quota: { 'requests.cpu': 0.5 },
    defaultResources: { limits: { memory: '1.5Gi' } },
    allowedEgress: { db: { cidr: '10.1.0.0/24', ports: [5432] } },
    access: { sre: { group: 'sre', role: 'debug' } },
    server: { kind: 'User', name: 'robot' },
    maxRunningTasks: 3,
  } as const;
  const chart = new Chart(new App(), 'own', { namespace: 'other' });
  new CallerRoles(chart, 'roles');
  const ana = new CallerNamespace(chart, 'ana', { ...identity, ...settings });

  const { objects } = await render(configOf({ ana: settings }));
  const hers = objects.filter(({ metadata }) => [metadata.name, metadata.namespace].includes(ANA));
  const roles = objects.filter(
    ({ kind, metadata }) => kind === 'ClusterRole' && /-(view|debug|runs)$/.test(metadata.name),
  );
  expect(chart.toJson()).toEqual([...roles, ...hers]);
  expect([ana.namespace, ana.serviceAccountName]).toEqual([ANA, 'paddock-task']);
});

test("an installation's name starts every name", () => {
  const caller = new CallerNamespace(new Chart(new App(), 'own'), 'Ana', { ...identity, installation: { name: 'hk' } });
  expect([caller.namespace, caller.serviceAccountName]).toEqual(['hk-56e87625cc5d403e', 'hk-task']);
});

test('bad props are all refused at once, with the path of the construct', () => {
  const props = { ...identity, deniedEgress: ['10.0.0/8'], quotas: {}, installation: { name: 'Bad' } };
  expect(() => new CallerNamespace(new Chart(new App(), 'own'), 'ana', props)).toThrow(
    /^own\/ana installation.name: .*\nown\/ana deniedEgress\[0\]: .*\nown\/ana quotas: unknown key; did you mean quota\?$/,
  );
});

test('a setting that only binds runs is refused, not ignored', () => {
  expect(() => new CallerNamespace(new Chart(new App(), 'own'), 'ana', { ...identity, maxNetwork: 'none' })).toThrow(
    /maxNetwork: has no effect/,
  );
});

test.each(['0o17', '0O17', '0X1F', '0B11', '+0o7', '0o1_7'])(
  '%s is refused, since it would become a number',
  (text) => {
    const make = (props) => () => new CallerNamespace(new Chart(new App(), 'own'), 'ana', { ...identity, ...props });
    expect(make({ subject: text })).toThrow(`own/ana has the text ${text}, which cdk8s writes without quotes`);
    expect(make({ access: { a: { user: text, role: 'view' } } })).toThrow(`has the text ${text}`);
  },
);

test.each(['017', '0x1f', '1_000', '1e3', '0o19'])('%s is taken, since it stays text', (subject) => {
  const app = new App();
  new CallerNamespace(new Chart(app, 'own'), 'ana', { ...identity, subject });
  expect(app.synthYaml()).toContain(`/subject: ${subject === '0o19' ? subject : `"${subject}"`}\n`);
});
