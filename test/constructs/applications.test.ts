import { expect, test } from 'vitest';
import { ARGOCD, configOf, load, render } from '../support/config.js';

const kindsOf = ({ spec }) =>
  [...(spec.clusterResourceWhitelist ?? []), ...spec.namespaceResourceWhitelist].map(({ kind }) => kind);
const installed = (argocd) => render(configOf({ main: { argocd: { ...ARGOCD, ...argocd } } }));
const applicationSpecs = ({ all }) => [
  ...all('Application').map(({ spec }) => spec),
  ...all('ApplicationSet').map(({ spec }) => spec.template.spec),
];

test("no project has a wildcard, and the runs' project makes only Jobs and claims in callers' namespaces", async () => {
  const { all, find } = await installed({});
  const runs = find('AppProject', 'paddock-runs');

  expect(JSON.stringify(all('AppProject'))).not.toContain('"*"');
  expect(kindsOf(runs)).toEqual(['PersistentVolumeClaim', 'Job']);
  expect(runs.spec.destinations).toEqual([
    { server: 'https://kubernetes.default.svc', namespace: 'paddock-????????????????' },
  ]);
});

test('every Application syncs, prunes and heals by itself', async () => {
  const automated = applicationSpecs(await installed({})).map(({ syncPolicy }) => syncPolicy.automated);
  expect(automated).toEqual(Array(5).fill({ prune: true, selfHeal: true }));
});

test('two clusters on one Argo CD share no name, and only the root stays at home', async () => {
  const cluster = (name) =>
    installed({ namePrefix: `${name}-`, destination: { name }, path: `./clusters/${name}/`, namespace: 'cd' });
  const [east, west] = [await cluster('east'), await cluster('west')];
  const inArgo = ({ objects }) => objects.filter(({ metadata }) => metadata.namespace === 'cd');
  const names = (output) =>
    inArgo(output).flatMap(({ metadata, spec }) => [metadata.name, spec.template?.metadata.name ?? []].flat());

  expect(names(east).filter((name) => !name.startsWith('east-') || names(west).includes(name))).toEqual([]);
  expect(new Set(inArgo(east).map(({ apiVersion }) => apiVersion))).toEqual(new Set(['argoproj.io/v1alpha1']));
  expect(applicationSpecs(east).map(({ destination }) => destination.name ?? destination.server)).toEqual([
    'https://kubernetes.default.svc',
    ...Array(4).fill('east'),
  ]);
  const [folders, params] = east.find('ApplicationSet', 'east-runs').spec.generators[0].merge.generators;
  expect([folders.git.directories, params.git.files]).toEqual([
    [{ path: 'clusters/east/runs/*/*' }],
    [{ path: 'clusters/east/runs/*/*/application.params' }],
  ]);
});

test('a remote cluster without a kubeconfig for the pruner gets a warning', () => {
  const argocd = { ...ARGOCD, destination: { server: 'https://east.example.com' } };
  const warnings = (pruner) => load(configOf({ main: { argocd, pruner } })).warnings.map(({ message }) => message);

  expect(warnings({})).toEqual([expect.stringContaining('set pruner.argocdKubeconfig')]);
  expect(warnings({ argocdKubeconfig: { secret: 'argocd', key: 'config' } })).toEqual([]);
});
