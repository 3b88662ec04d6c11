// A small installation, to be changed and then reviewed.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { synthesize } from '../../../src/charts/synthesize.js';
import { loadConfig } from '../../../src/config/load.js';
import { Workspace } from '../../support/workspace.js';

const ISSUER = 'https://login.example.com';
const IMAGE = 'docker.io/library/busybox:1.37';

export const namespaceOf = (subject) =>
  `acme-${createHash('sha256').update(`${ISSUER}\0${subject}`).digest('hex').slice(0, 16)}`;
export const [ANA, BOB] = ['ana', 'bob'].map(namespaceOf);

export const task = (more = {}) => ({ image: IMAGE, cmds: ['true'], ...more });

const CONFIG = {
  'config/paddock.yaml': {
    name: 'acme',
    labelDomain: 'fence.example.org',
    argocd: { repoURL: 'https://git.example.com/gitops.git' },
    networkPolicy: 'enforced',
    defaults: {
      issuer: ISSUER,
      dns: 'cluster',
      quota: { 'requests.cpu': 4, 'requests.memory': '8Gi' },
      defaultResources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '1Gi' } },
    },
  },
  'config/callers/ana.yaml': { subject: 'ana', access: { ana: { user: 'ana@example.com', role: 'view' } } },
  'config/callers/bob.yaml': { subject: 'bob', podSecurity: 'restricted' },
  'config/runs/ana/build.yaml': {
    tasks: {
      fetch: task({
        network: { allow: ['registry.example.com', '*.cdn.example.com:443'] },
        keep: [{ path: '/cache' }],
      }),
      test: task({ needs: ['fetch'], network: 'none' }),
    },
  },
  'config/runs/ana/docs.yaml': { tasks: { fetch: task({ network: { allow: ['docs.example.com:8443'] } }) } },
  'config/runs/bob/hello.yaml': { tasks: { greet: task() } },
};

export class Repository extends Workspace {
  git(...args) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    return execFileSync('git', [...identity, ...args], { cwd: this.root, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  commit() {
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', 'Change');
    return this;
  }

  /** Lets `change` edit a file of the config, and synthesizes. */
  configure(path, change) {
    const value = parse(this.read(`config/${path}`));
    change(value);
    return this.write({ [`config/${path}`]: value }).synth();
  }

  setCaller(name, settings) {
    return this.configure(`callers/${name}.yaml`, (caller) => Object.assign(caller, settings));
  }

  setDefaults(settings) {
    return this.configure('paddock.yaml', ({ defaults }) => Object.assign(defaults, settings));
  }

  /** Edits by hand the first object below a folder of dist/ with this kind and name. Gives the path of its file. */
  edit(folder, kind, name, change) {
    for (const [file, text] of Object.entries(this.files(`dist/${folder}`))) {
      const objects = parseAllDocuments(text).map((document) => document.toJS());
      const found = objects.find((object) => object?.kind === kind && object.metadata.name.match(name));
      if (!found) continue;
      const kept = change(found) === 'remove' ? objects.filter((object) => object !== found) : objects;
      const path = `dist/${folder}/${file}`.replace('//', '/');
      this.write({ [path]: kept.map((object) => stringify(object, { version: '1.1' })).join('---\n') });
      return path;
    }
    throw new Error(`dist/${folder} has no ${kind} ${name}`);
  }
}

/** Starting the command takes most of a second, and its writing is tested elsewhere. */
class Installation extends Repository {
  synth() {
    const files = [...synthesize(loadConfig(this.path('config')))].map(({ path, text }) => [`dist/${path}`, text]);
    return this.write({ dist: null }).write(Object.fromEntries(files));
  }
}

let synthesized;

/** With the config and its output, not yet under git. */
export function installation() {
  const made = new Installation();
  onTestFinished(() => made.remove());
  synthesized ??= made.write(CONFIG).synth().files('.');
  return made.write(synthesized);
}

/** With all that committed on main. */
export function repository() {
  const made = installation();
  made.git('init', '-q', '--initial-branch', 'main');
  return made.commit();
}
