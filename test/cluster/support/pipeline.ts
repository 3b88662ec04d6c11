// The git server, Vault and S3 store of `lab add-pipeline`, and an installation that knows them.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ServedRepository } from '../../support/served-repository.js';
import { PROJECT, readTree, Workspace } from '../../support/workspace.js';
import { BUSYBOX, Installation } from './installation.js';
import { apply, eventually, LAB_DIR } from './kubectl.js';
import { NO_PASSES } from './operate.js';

export const GIT = 'lab.test/git:1';
export const OLD_GIT = 'lab.test/old-git:1';
export const NO_SHELL = 'lab.test/no-shell:1';

const FOLDER = join(LAB_DIR, 'pipeline');
const read = (name) => readFileSync(join(FOLDER, name), 'utf8');
const lab = (...args) => execFileSync(join(PROJECT, 'test/lab/lab'), args, { encoding: 'utf8' });

export const GIT_TOKEN = { token: read('git-token') };
export const DEPLOY_KEY = { 'ssh-privatekey': read('deploy-key'), known_hosts: read('known-hosts') };
export const S3_KEY = { AWS_ACCESS_KEY_ID: 'lab-access-key', AWS_SECRET_ACCESS_KEY: read('s3-secret-key') };
export const WRITE_ONLY_KEY = { ...S3_KEY, AWS_ACCESS_KEY_ID: 'write-only-key' };

const VAULT = {
  image: 'lab.test/vault:1',
  audience: 'vault',
  env: { VAULT_ADDR: 'http://public.test:8200' },
  command: [
    'VAULT_TOKEN=$(vault write -field=token auth/kubernetes/login role=$ROLE jwt=@"$PADDOCK_TOKEN_FILE")',
    'export VAULT_TOKEN',
    'vault kv get -mount=secret -field=value "$1"',
  ].join('\n'),
};

export class PipelineInstallation extends Installation {
  override configure(settings) {
    return super.configure({
      images: {
        node: 'lab.test/node:1',
        busybox: BUSYBOX,
        squid: 'lab.test/squid:1',
        git: GIT,
        rclone: 'lab.test/rclone:1',
      },
      imageRewrites: { 'docker.io/library/': 'lab.test/' },
      providers: { vault: { ...VAULT, env: { ...VAULT.env, ROLE: this.name } } },
      pruner: NO_PASSES,
      ...settings,
    });
  }

  /** Name → data. It waits for the namespace. */
  addSecrets(namespace, secrets) {
    const objects = Object.entries(secrets).map(([name, stringData]) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, namespace },
      stringData,
    }));
    return eventually(() => apply(...objects));
  }

  /** Key → value, for the tasks of one namespace that show a token made out to Vault. */
  addToVault(namespace, values) {
    const rules = Object.keys(values).map((key) => `path "secret/data/${key}" { capabilities = ["read"] }`);
    lab('vault', 'write', `sys/policies/acl/${this.name}`, `policy=${rules.join('\n')}`);
    lab(
      'vault',
      'write',
      `auth/kubernetes/role/${this.name}`,
      `bound_service_account_names=${this.name}-task`,
      `bound_service_account_namespaces=${namespace}`,
      'audience=vault',
      `token_policies=${this.name}`,
    );
    for (const [key, value] of Object.entries(values))
      lab('vault', 'kv', 'put', '-mount=secret', key, `value=${value}`);
  }
}

/** The objects below a prefix of the bucket `artifacts`: their keys from there, and their text. */
export function stored(prefix) {
  const copy = new Workspace();
  lab('rclone', 'copy', `:s3:artifacts/${prefix}`, copy.root);
  const files = readTree(copy.root);
  copy.remove();
  return files;
}

/** A repository on the git server. */
export class Repository extends ServedRepository {
  constructor(name, ...initOptions) {
    super(join(FOLDER, 'git'), 'https://public.test', name, ...initOptions);
  }
}

/** Container name → how it ended. */
export function endings({ status }) {
  const statuses = [...(status.initContainerStatuses ?? []), ...status.containerStatuses];
  return Object.fromEntries(statuses.map(({ name, state }) => [name, state.terminated]));
}

/** The logs and termination messages of an ended task. */
export function visible({ pod, logs }) {
  return JSON.stringify({ logs, endings: endings(pod) });
}
