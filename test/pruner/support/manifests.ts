// Objects for the pruner to judge, for the tests with and without a cluster. Names and keys are spelled out here, so
// that a change to them in src/ fails a test.
import { createHash } from 'node:crypto';

export const iso = (seconds) => new Date(seconds * 1000).toISOString().replace(/\.\d+Z/, 'Z');
const microTime = (seconds) => iso(seconds).replace('Z', '.000000Z');

/** For the installation `name`, and one of its namespaces. `now` gives seconds since 1970. */
export function manifests(name, namespace, now = () => Date.now() / 1000) {
  const key = (suffix) => `${name}.dev/${suffix}`;
  const keyed = (record = {}) => Object.fromEntries(Object.entries(record).map(([k, value]) => [key(k), value]));
  const digits = namespace.slice(-16);

  /** `labels` and `notes` (annotations) are given without their domain. */
  const object = (apiVersion, kind, objectName, { run, labels, notes, owner } = {}, fields = {}) => ({
    apiVersion,
    kind,
    metadata: {
      name: objectName,
      namespace,
      labels: keyed({ ...(run && { run, managed: 'true' }), ...labels }),
      annotations: keyed(notes),
      ...(owner && { ownerReferences: [referenceTo(owner)] }),
    },
    ...fields,
  });
  const container = (own) => ({
    name: own,
    image: 'lab.test/busybox:1',
    securityContext: { allowPrivilegeEscalation: false },
  });
  const podSpec = ({ claim, secret } = {}) => ({
    restartPolicy: 'Never',
    serviceAccountName: `${name}-task`,
    initContainers: [container('gate')],
    containers: [container('step-1')],
    volumes: [
      ...(claim ? [{ name: 'data', persistentVolumeClaim: { claimName: claim } }] : []),
      ...(secret ? [{ name: 'token', secret: { secretName: secret } }] : []),
    ],
  });
  const application = (applicationName, resources = [], status = {}) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: applicationName, namespace: 'argocd', labels: keyed({ managed: 'true', root: `${name}-root` }) },
    spec: { project: 'default', destination: { namespace }, source: { repoURL: 'git://127.0.0.1/none.git' } },
    status: { sync: { status: 'Synced' }, reconciledAt: iso(now()), resources, ...status },
  });
  const claim = (claimName, options = {}) =>
    object('v1', 'PersistentVolumeClaim', claimName, options, {
      spec: {
        accessModes: ['ReadWriteOnce'],
        storageClassName: options.storageClass,
        resources: { requests: { storage: options.size ?? '1Gi' } },
      },
    });

  return {
    namespace,
    key,
    claim,
    keptClaim: (claimName, options = {}) =>
      claim(claimName, { ...options, labels: { 'volume-scope': 'scope-default', ...options.labels } }),
    job: (jobName, options = {}) =>
      object('batch/v1', 'Job', jobName, options, {
        spec: {
          backoffLimit: 0,
          suspend: options.suspend,
          template: { metadata: { labels: keyed({ run: options.run }) }, spec: podSpec(options) },
        },
        status: options.status,
      }),
    pod: (podName, options = {}) =>
      object('v1', 'Pod', podName, options, { spec: podSpec(options), status: options.status }),
    deployment: (deploymentName, options = {}) =>
      object('apps/v1', 'Deployment', deploymentName, options, {
        spec: {
          selector: { matchLabels: { app: deploymentName } },
          template: {
            metadata: { labels: { app: deploymentName, ...keyed({ run: options.run }) } },
            spec: { ...podSpec(options), restartPolicy: 'Always' },
          },
        },
      }),
    service: (serviceName, options) =>
      object('v1', 'Service', serviceName, options, { spec: { clusterIP: 'None', ports: [{ port: 80 }] } }),
    configMap: (mapName, options) => object('v1', 'ConfigMap', mapName, options),
    secret: (secretName, options) =>
      object('v1', 'Secret', secretName, options, { stringData: { token: 'hunter2-value' } }),
    policy: (policyName, options) =>
      object('networking.k8s.io/v1', 'NetworkPolicy', policyName, options, { spec: { podSelector: {} } }),
    lease: (leaseName, options) =>
      object('coordination.k8s.io/v1', 'Lease', leaseName, options, {
        spec: { renewTime: microTime(options.renewed), leaseDurationSeconds: options.seconds ?? 60 },
      }),

    root: (status = {}) => application(`${name}-root`, [], status),
    callerApplication: (status = {}) => application(`${name}-caller-${digits}`, [], status),
    sharedApplication: (resources = [], status = {}) => application(`${name}-shared-${digits}`, resources, status),
    runApplication: (run, resources = [], status = {}) => {
      const hash = createHash('sha256').update(`${namespace}\0${run}`).digest('hex').slice(0, 16);
      return application(`${name}-run-${run}-${hash}`, resources, status);
    },
    applicationSet: (which, status = {}) => ({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'ApplicationSet',
      metadata: { name: `${name}-${which}`, namespace: 'argocd', labels: keyed({ managed: 'true' }) },
      spec: { generators: [], template: { metadata: {}, spec: { project: 'default', destination: {} } } },
      status: { conditions: [setCondition('ResourcesUpToDate', 'ApplicationSetUpToDate')], ...status },
    }),
  };
}

export const setCondition = (type, reason) => ({ type, status: 'True', reason, message: 'As Argo CD puts it' });

/** An entry of an Application's `status.resources`. */
export const listed = (name, more = {}) => ({ kind: 'PersistentVolumeClaim', name, ...more });

function referenceTo({ apiVersion, kind, metadata }) {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid };
}
