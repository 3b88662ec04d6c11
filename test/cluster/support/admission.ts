// Asks the API server what it admits, mostly in dry runs.
import { expect } from 'vitest';
import { apply, eventually, send } from './kubectl.js';

export const ADMITTED = 'admitted';

const plural = (kind) => `${kind.toLowerCase().replace(/y$/, 'ie')}s`;

export function pathOf({ apiVersion, kind, metadata }, name = metadata.name) {
  const group = apiVersion === 'v1' ? 'api/v1' : `apis/${apiVersion}`;
  return `${group}/namespaces/${metadata.namespace}/${plural(kind)}${name && `/${name}`}`;
}

/** What an admission policy has said. Any other failure is thrown, so that it cannot pass for a refusal. */
export async function verdict(method, path, body, user) {
  const answer = await send(method, `${path}?dryRun=All`, body, user);
  if (answer.ok) return ADMITTED;
  const [, said] = /ValidatingAdmissionPolicy .*? denied request: (.*)/s.exec(answer.body.message) ?? [];
  if (!said || /resulted in error|failed expression/.test(said)) throw new Error(answer.body.message);
  return said;
}

/** The requests of one user, or of the administrator. */
export function requestsOf(user = undefined) {
  return {
    create: (object) => verdict('POST', pathOf(object, ''), object, user),
    patch: (object, body, subresource = '') => verdict('PATCH', pathOf(object) + subresource, body, user),
    delete: (object) => verdict('DELETE', pathOf(object), undefined, user),
  };
}

const FIRST = ['Namespace', 'ServiceAccount'];

/** Applies the output as Argo CD would, without anything that makes pods, and waits until the policies are in force. */
export async function install(paddock) {
  const objects = paddock.objects().filter(({ apiVersion }) => !/^(argoproj|batch|apps)/.test(apiVersion));
  for (const kind of FIRST) apply(...objects.filter((each) => each.kind === kind));
  apply(...objects.filter(({ kind }) => !FIRST.includes(kind)));
  const { metadata } = objects.find(
    (each) => each.kind === 'Namespace' && !/-(system|handover)$/.test(each.metadata.name),
  );
  const probe = serviceIn(metadata.name, { externalIPs: ['203.0.113.10'] });
  await eventually(async () => expect(await requestsOf().create(probe)).toContain('externalIPs'), 60);
}

export const serviceIn = (namespace, spec, name = 'web') => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace },
  spec: { ports: [{ port: 80 }], ...spec },
});

export const container = (image, more = {}) => ({
  name: 'main',
  image,
  securityContext: { allowPrivilegeEscalation: false },
  ...more,
});

/** The pods that the workloads among `objects` would make. */
export function podsOf(objects) {
  return objects.flatMap(({ kind, metadata: { name, namespace }, spec }) => {
    const template = kind === 'ApplicationSet' ? undefined : (spec?.jobTemplate?.spec.template ?? spec?.template);
    const metadata = { ...template?.metadata, name, namespace };
    return template ? [{ apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec }] : [];
  });
}
