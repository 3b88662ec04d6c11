import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ApiObject, App, Chart, JsonPatch } from 'cdk8s';
import { describe, expect, test } from 'vitest';
import { Paddock } from '../../src/index.js';
import { ANA, ARGOCD, configOf, ISSUER, runOf } from '../support/config.js';
import { PROJECT, workspace } from '../support/workspace.js';

const PROPS = {
  argocd: ARGOCD,
  defaults: { issuer: ISSUER },
  callers: { ana: { subject: '00417' } },
  runs: { ana: { hello: runOf() } },
};
const NOTE = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'note' } };
const PRIORITY = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'low' }, value: 1 };

const MARK = { '.written-by-a-program': expect.any(String) };

const installation = (props = {}) => new Paddock(new App(), 'paddock', { ...PROPS, ...props });

function written(paddock) {
  const space = workspace();
  paddock.write(space.path('dist'));
  const find = (kind, name) =>
    space.objects().find((each) => each.kind === kind && each.metadata.name.startsWith(name));
  return { space, find, project: (name) => find('AppProject', `paddock-${name}`).spec };
}

describe('untouched, it writes the bytes of paddock synth', () => {
  test('from a config folder', () => {
    const space = workspace();
    cpSync(join(PROJECT, 'test/fixtures/examples/team'), space.path('config'), { recursive: true });
    Paddock.fromConfig(new App(), 'paddock', space.path('config')).write(space.path('own'));
    expect(space.files('own')).toEqual({ ...space.synth().files('dist'), ...MARK });
  });

  test('from props', () => {
    const nightly = { schedule: '@daily', history: 5, task: runOf().tasks.go };
    const files = { ...configOf({ runs: { hello: runOf() } }), 'config/schedules/ana/nightly.yaml': nightly };
    const synthesized = workspace(files).synth();
    expect(written(installation({ schedules: { ana: { nightly } } })).space.files()).toEqual({
      ...synthesized.files(),
      ...MARK,
    });
  });
});

test('labels and patches take effect', () => {
  const paddock = installation();
  const job = paddock.caller('ana').run('hello').job('go');
  job.addJsonPatch(JsonPatch.add('/spec/template/spec/priorityClassName', 'low'));
  for (const each of paddock.node.findAll().filter(ApiObject.isApiObject)) each.metadata.addLabel('team', 'shop');

  const { space, find } = written(paddock);
  expect(find('Job', 'hello-go').spec.template.spec.priorityClassName).toBe('low');
  expect(new Set(space.objects().map(({ metadata }) => metadata.labels.team))).toEqual(new Set(['shop']));
});

test("a patch of one caller's policy leaves another's alone", () => {
  const paddock = installation({ callers: { ana: { subject: '00417' }, bo: { subject: 'bo' } } });
  const [anas, bos] = paddock.callers.map(({ node }) => node.findAll().find(({ name }) => name === 'paddock-egress'));
  const internet = (policy) => policy.toJson().spec.egress.at(-1).to[0].ipBlock.cidr;
  const before = internet(bos);
  const path = `/spec/egress/${anas.toJson().spec.egress.length - 1}/to/0/ipBlock/cidr`;
  anas.addJsonPatch(JsonPatch.replace(path, '203.0.113.0/24'));
  expect([internet(anas), internet(bos)]).toEqual(['203.0.113.0/24', before]);
});

test('every failed validation of the app is named, and nothing is written', () => {
  const paddock = installation();
  paddock.node.root.node.addValidation({ validate: () => ['no budget'] });
  paddock
    .caller('ana')
    .run('hello')
    .job('go')
    .node.addValidation({ validate: () => ['too dear'] });

  const out = workspace().path('dist');
  expect(() => paddock.write(out)).toThrow('no budget\npaddock/callers/ana/runs/hello/task-go/job too dear');
  expect(existsSync(out)).toBe(false);
});

test("an added object lands in its scope's Application, whose project alone admits it", () => {
  const paddock = installation();
  const ana = paddock.caller('ana');
  new ApiObject(new Chart(ana, 'note', { namespace: ANA }), 'nested', NOTE);
  new ApiObject(ana.shared, 'scrape', { ...NOTE, apiVersion: 'monitoring.coreos.com/v1', kind: 'PodMonitor' });
  new ApiObject(ana.run('hello'), 'input', { ...NOTE, metadata: { name: 'input' } });
  new ApiObject(paddock.platform, 'priority', PRIORITY);

  const { space, find, project } = written(paddock);
  expect(Object.keys(space.files())).toEqual(
    expect.arrayContaining([
      `callers/${ANA}/note.yaml`,
      `shared/${ANA}/scrape.yaml`,
      `runs/${ANA}/hello/input.yaml`,
      'platform/priority.yaml',
    ]),
  );
  expect(find('ConfigMap', 'input').metadata).toMatchObject({ namespace: ANA, labels: { 'paddock.dev/run': 'hello' } });
  expect(find('PriorityClass', 'low').metadata).not.toHaveProperty('namespace');

  const kinds = (name) => project(name).namespaceResourceWhitelist.map(({ kind }) => kind);
  expect(kinds('runs')).toEqual(['ConfigMap', 'PersistentVolumeClaim', 'Job']);
  expect(kinds('callers')).toContain('ConfigMap');
  expect(
    ['root', 'platform', 'callers', 'shared', 'runs'].filter((name) => kinds(name).includes('PodMonitor')),
  ).toEqual(['shared']);
  expect(project('platform').clusterResourceWhitelist).toContainEqual({
    group: 'scheduling.k8s.io',
    kind: 'PriorityClass',
    name: 'low',
  });
});

test('an object that the app no longer adds leaves the output', () => {
  const paddock = installation();
  new ApiObject(paddock.caller('ana'), 'note', NOTE);
  const { space } = written(paddock);
  installation().write(space.path('dist'));
  expect(space.files()).toEqual(written(installation()).space.files());
});

test.for([
  ['note', { ...NOTE, metadata: { name: 'note', namespace: 'kube-system' } }, 'names the namespace kube-system'],
  ['low', PRIORITY, 'has no namespace; add it to the platform'],
  ['kustomization', NOTE, 'cannot name its file'],
  ['..', NOTE, 'cannot name its file'],
  ['Quotas', NOTE, 'cannot name its file'],
])('a caller cannot be given the object %s', ([id, manifest, message]) => {
  const paddock = installation();
  new ApiObject(paddock.caller('ana'), id, manifest);
  expect(() => written(paddock)).toThrow(message);
});

test('an object in a chart of its own is refused until that has the namespace', () => {
  const inChart = (propsFor) => {
    const paddock = installation();
    const ana = paddock.caller('ana');
    new ApiObject(new Chart(ana, 'own', propsFor(ana)), 'note', NOTE);
    return () => written(paddock);
  };
  expect(inChart(() => ({}))).toThrow('give that Chart the namespace paddock-');
  expect(inChart(({ namespace }) => ({ namespace }))).not.toThrow();
});

test('an object outside every Application is refused, not dropped', () => {
  const paddock = new Paddock(new Chart(new App(), 'own'), 'paddock', PROPS);
  new ApiObject(paddock, 'note', NOTE);
  expect(() => written(paddock)).toThrow('own/paddock/note is in no Application');
});

test('app.synth() is refused, since Argo CD would not find its files', () => {
  const outdir = workspace().path('dist');
  const app = new App({ outdir });
  new Paddock(app, 'paddock', PROPS);
  expect(() => app.synth()).toThrow("call this construct's write('dist') instead");
  expect(existsSync(outdir)).toBe(false);
});

test('a name that is not there gets the nearest', () => {
  const paddock = installation();
  expect(() => paddock.caller('anna')).toThrow('has no caller anna; did you mean ana?');
  expect(() => paddock.caller('ana').run('hallo')).toThrow('has no run hallo; did you mean hello?');
  expect(() => paddock.caller('ana').run('hello').job('build')).toThrow('has no task build; use go');
});

test('bad props are all refused at once, each with its path', () => {
  const runs = { ana: { hello: runOf({ timeout: '2h' }) }, bob: { other: runOf() } };
  const problems = [
    /^paddock pool: unknown key/m,
    /^paddock runs.ana.hello.tasks.go.timeout: 2h is above/m,
    /^paddock runs.bob.other: no caller is named bob/m,
  ];
  for (const problem of problems) expect(() => installation({ pool: {}, runs })).toThrow(problem);
});

test('the warnings of synth are there to read', () => {
  const { warnings } = installation({ argocd: { ...ARGOCD, destination: { name: 'edge' } } });
  expect(warnings).toEqual([expect.stringContaining('the pruner cannot see Argo CD')]);
});
