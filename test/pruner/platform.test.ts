import { expect, test } from 'vitest';
import { workspace } from '../support/workspace.js';

function platform(argocd = {}, pruner = {}) {
  const config = { argocd: { repoURL: 'https://git.example.com/gitops.git', ...argocd }, pruner };
  const objects = workspace({ 'config/paddock.yaml': config }).synth().objects('dist/platform');
  const find = (kind) => objects.find((each) => each.kind === kind && each.metadata.name === 'paddock-pruner');
  const inArgocd = objects.filter(({ metadata }) => metadata.namespace === 'argocd').map(({ kind }) => kind);
  const pod = find('CronJob').spec.jobTemplate.spec.template;
  return { find, inArgocd, pod, files: find('ConfigMap').data };
}

test("the pruner's settings reach its CronJob and its program", () => {
  const settings = { schedule: '7 * * * *', grace: '1h', maxDeletes: 9, dryRun: true, imagePullSecrets: ['mirror'] };
  const { find, pod, files } = platform({}, settings);
  expect(find('CronJob').spec.schedule).toBe('7 * * * *');
  expect(pod.spec.imagePullSecrets).toEqual([{ name: 'mirror' }]);
  expect(JSON.parse(files['settings.json'])).toMatchObject({ graceSeconds: 3600, maxDeletes: 9, dryRun: true });
});

test("a policy selects the pruner's pods and lets nothing in", () => {
  const { find, pod } = platform();
  const matchLabels = { 'paddock.dev/component': 'pruner' };
  expect(find('NetworkPolicy').spec).toEqual({ podSelector: { matchLabels }, policyTypes: ['Ingress'] });
  expect(pod.metadata.labels).toMatchObject(matchLabels);
});

test('beside Argo CD the pruner gets a Role there, and no YAML parser', () => {
  const { inArgocd, files } = platform();
  expect(inArgocd.sort()).toEqual(['Role', 'RoleBinding']);
  expect(Object.keys(files).sort()).toEqual(['pruner.js', 'settings.json']);
});

test("in another cluster it gets its kubeconfig, and nothing goes into Argo CD's namespace", () => {
  const argocdKubeconfig = { secret: 'hub', key: 'config' };
  const { inArgocd, pod, files } = platform({ destination: { name: 'edge' } }, { argocdKubeconfig });
  expect(inArgocd).toEqual([]);
  expect(pod.spec.volumes.at(-1).secret).toMatchObject({ secretName: 'hub', items: [{ key: 'config' }] });
  expect(Object.keys(files)).toContain('yaml.js');
  // An apply copies the object into an annotation, as Go's JSON, and annotations may have 262,144 bytes.
  const copy = JSON.stringify(files).replace(/[<>&]/g, '\\u0000');
  expect(Buffer.byteLength(copy)).toBeLessThan(250_000);
});
