// An installation with a schedule, services, objects, a patch and a queue, rendered in this process.
import { synthesize } from '../../../src/charts/synthesize.js';
import { readManifests } from '../../../src/manifests/manifest.js';
import { configOf, load, runOf } from '../../support/config.js';
import { fileOf } from './manifests.js';

export const [SERVICE, USES, NETWORK] = ['service', 'uses-', 'network'].map((key) => `paddock.dev/${key}`);
export const QUEUE_NAME = 'kueue.x-k8s.io/queue-name';

const add = (path, value) => ({ op: 'add', path, value });

/** `change` gets the parts of the config. */
export function lastingConfig(change = (_parts) => {}) {
  const parts = {
    main: {
      networkPolicy: 'enforced',
      pools: {
        default: {
          podPatch: [
            add('/priorityClassName', 'low'),
            add('/tolerations/-', { key: 'spot', operator: 'Exists' }),
            add('/hostAliases/-', { ip: '203.0.113.7', hostnames: ['ca.example.com'] }),
            add('/volumes/-', { name: 'ca', secret: { secretName: 'company-ca' } }),
            add('/containers/*/volumeMounts/-', { name: 'ca', mountPath: '/etc/company-ca' }),
            add('/containers/*/env/-', { name: 'SSL_CERT_DIR', value: '/etc/company-ca' }),
          ],
        },
      },
      providers: { vault: { image: 'example.com/vault:1', audience: 'vault', command: 'get "$1"' } },
    },
    ana: {
      dns: 'cluster',
      allowedImages: ['docker.io/library/*'],
      allowedSecrets: ['ci-*'],
      allowedProviders: ['vault'],
      allowPrivilegeEscalation: false,
      artifactStore: { url: 's3://results', endpoint: 'https://git.example.com', secret: 'store' },
      maxNetwork: { allow: ['*.example.com'] },
      defaultNetwork: 'none',
      queue: { clusterQueue: 'research' },
      services: {
        db: {
          image: 'postgres:17',
          ports: [5432],
          secrets: [{ path: '/password', secret: 'db-admin', key: 'password', mode: '0400' }],
          keep: [{ path: '/data' }],
        },
        cache: { image: 'nginx:1', ports: [80, 443], network: { allow: ['registry.example.com:443'] } },
      },
      objects: { token: { apiVersion: 'external-secrets.io/v1', kind: 'ExternalSecret', spec: { target: 'ci-a' } } },
    },
    runs: { build: runOf({ uses: ['db'] }), lint: runOf() },
    schedules: {
      nightly: {
        schedule: '0 3 * * *',
        task: {
          image: 'node:22',
          cmds: ['npm audit'],
          uses: ['db'],
          network: { allow: ['git.example.com:443'] },
          secrets: [{ env: 'HOOK', provider: 'vault', key: 'hook' }],
          keep: [{ path: '/cache' }],
          artifacts: { paths: ['report'] },
        },
      },
    },
  };
  change(parts);
  const schedules = Object.entries(parts.schedules).map(([name, each]) => [`config/schedules/ana/${name}.yaml`, each]);
  return { ...configOf(parts), ...Object.fromEntries(schedules) };
}

export const lastingTree = (change) =>
  [...synthesize(load(lastingConfig(change)))].map(({ path, text }) => fileOf(path, text));

let usual;
export const usualTree = () => (usual ??= lastingTree());

/** After a hand edit to the first object of this kind whose name matches. */
export function edited(kind, name, change, tree = usualTree()) {
  const found = readManifests(tree).find((each) => each.kind === kind && each.name.match(name));
  const body = JSON.parse(JSON.stringify(found.body));
  const kept = change(body) === 'remove' ? [] : [body];
  const others = readManifests([found.file]).flatMap((each) => (each.body === found.body ? kept : [each.body]));
  const text = others.map((each) => JSON.stringify(each)).join('\n---\n');
  return tree.map((file) => (file === found.file ? fileOf(file.path, text) : file));
}

export const templateOf = ({ spec }) => spec.template ?? spec.jobTemplate.spec.template;

export function withOpenCache({ ana }) {
  ana.maxNetwork = 'open';
  ana.services.cache.network = 'open';
}
