// Loads and renders a config in this process, which is quicker than running the command.
import { parseAllDocuments } from 'yaml';
import { synthesize } from '../../src/charts/synthesize.js';
import { loadConfig } from '../../src/config/load.js';
import { workspace } from './workspace.js';

export const ISSUER = 'https://login.example.com';
export const ARGOCD = { repoURL: 'https://git.example.com/platform/gitops.git' };
/** Of the caller ana, subject 00417: `printf 'https://login.example.com\000%s' 00417 | sha256sum`. */
export const ANA = 'paddock-56e87625cc5d403e';

/** The files of a config with the caller ana. `main` and `ana` add keys; `runs` are hers, by id. */
export function configOf({ main = {}, ana = {}, runs = {} } = {}) {
  return {
    'config/paddock.yaml': { argocd: ARGOCD, ...main, defaults: { issuer: ISSUER, ...main.defaults } },
    'config/callers/ana.yaml': typeof ana === 'string' ? ana : { subject: '00417', ...ana },
    ...Object.fromEntries(Object.entries(runs).map(([id, run]) => [`config/runs/ana/${id}.yaml`, run])),
  };
}

/** A run with one task, `go`. */
export function runOf(task = {}, more = {}) {
  return { tasks: { go: { image: 'busybox:1', cmds: ['true'], ...task } }, ...more };
}

export function load(files) {
  return loadConfig(workspace(files).path('config'));
}

/** The lines that loading refuses with, their paths starting at `config/`. */
export function problemsOf(files) {
  const folder = workspace(files);
  try {
    loadConfig(folder.path('config'));
    return [];
  } catch (error) {
    if (error.name !== 'InputError') throw error;
    return error.message.replaceAll(`${folder.root}/`, '').split('\n');
  }
}

/** The output: its texts by path, its objects, and one object by kind and a pattern for its name. */
export async function render(files) {
  const rendered = [...synthesize(load(files))];
  const texts = Object.fromEntries(rendered.map(({ path, text }) => [path, text]));
  const manifests = rendered.filter(({ path }) => path.endsWith('.yaml'));
  const objects = manifests.flatMap(({ text }) => parseAllDocuments(text).map((document) => document.toJS()));
  const all = (kind) => objects.filter((object) => object.kind === kind);
  const find = (kind, name = '.*') => all(kind).find(({ metadata }) => new RegExp(`^${name}$`).test(metadata.name));
  return { texts, objects, all, find };
}

/** The variables that each step of `podOf` has. */
export const CONTEXT = { PADDOCK_CALLER: 'ana', PADDOCK_RUN: 'job', PADDOCK_TASK: 'go' };

/** The pod of a run with one task. */
export async function podOf(task, { main = {}, ana = {}, run = {} } = {}) {
  const { find } = await render(configOf({ main, ana, runs: { job: runOf(task, run) } }));
  return find('Job').spec.template;
}
