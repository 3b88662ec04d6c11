// The CronJob of a cluster that is not Argo CD's own. The lab has only one, so the kubeconfig leads back to it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Installation } from '../support/installation.js';
import { apply, kubectl, LAB_DIR } from '../support/kubectl.js';
import { passOfCronJob } from '../support/pruner-job.js';

const lab = new Installation('edge');
afterAll(() => lab.remove());

function install(pruner = {}) {
  const argocd = { repoURL: lab.repoURL, destination: { name: 'edge' } };
  lab.configure({ argocd, networkPolicy: 'unenforced', pruner: { schedule: '0 0 29 2 *', ...pruner } }).synth();
  kubectl(['apply', '-f', lab.path('dist/platform/namespace.yaml'), '-f', lab.path('dist/platform')]);
}

test('without a way to Argo CD a pass fails and says what to set; with one it reads Argo CD', async () => {
  install();
  expect(await passOfCronJob('edge')).toEqual({
    exitCode: 1,
    log: expect.stringContaining('set pruner.argocdKubeconfig'),
  });

  install({ argocdKubeconfig: { secret: 'hub', key: 'config' } });
  const metadata = { name: 'edge-reader', namespace: 'argocd', labels: { 'edge.dev/managed': 'true' } };
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata };
  const rules = [
    { apiGroups: ['argoproj.io'], resources: ['applications', 'applicationsets'], verbs: ['get', 'list'] },
  ];
  const subjects = [{ kind: 'ServiceAccount', name: 'default', namespace: 'edge-system' }];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: metadata.name };
  apply({ ...rbac, kind: 'Role', rules }, { ...rbac, kind: 'RoleBinding', subjects, roleRef });
  const cluster = {
    server: kubectl(['config', 'view', '-o', 'jsonpath={.clusters[0].cluster.server}']),
    'certificate-authority-data': readFileSync(join(LAB_DIR, 'pki/apiserver.crt'), 'base64'),
  };
  const config = stringify({
    clusters: [{ name: 'hub', cluster }],
    users: [{ name: 'reader', user: { token: kubectl(['create', 'token', 'default', '-n', 'edge-system']) } }],
    contexts: [{ name: 'hub', context: { cluster: 'hub', user: 'reader' } }],
  });
  apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'hub', namespace: 'edge-system' },
    stringData: { config },
  });

  // The pruner's own account would be refused; only an answer through the kubeconfig says "missing".
  expect((await passOfCronJob('edge')).log).toContain('Application argocd/edge-root: it is missing');
});
