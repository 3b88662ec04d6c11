// An installation on a bare API server. Its platform and callers are applied as synthesized, the pruner acts with its
// own ServiceAccount, and the test writes the status that Argo CD would.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { Client } from '../../../src/kube/client.js';
import { runPass } from '../../../src/pruner/pass.js';
import { manifests } from '../../pruner/support/manifests.js';
import { PADDOCK } from '../../support/workspace.js';
import { answerQuestions } from './argocd.js';
import { faultProxy } from './fault-proxy.js';
import { Installation } from './installation.js';
import { eventually, kubectl, LAB_DIR, list } from './kubectl.js';

const KINDS = 'jobs,deployments,pods,services,configmaps,secrets,pvc,leases,networkpolicies';
/** Synthesized at the start, which spares most tests a synth of their own. */
const PLAIN_CALLERS = 25;
const QUICK = { firstPauseMs: 20 };

/** Creates the objects, and gives the first as the API server stored it. */
export function create(...items) {
  const made = JSON.parse(kubectl(['create', '-o', 'json', '-f', '-'], JSON.stringify(items[0])));
  if (items.length > 1) {
    kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.slice(1) }));
  }
  return made;
}

export function setStatus({ kind, metadata }, status) {
  const patch = ['--subresource=status', '--type=merge', '-p', JSON.stringify({ status })];
  kubectl(['patch', kind, metadata.name, '-n', metadata.namespace, ...patch]);
}

/** The pruner leaves an object that changes under it for the next pass, so a test of one pass awaits the controllers. */
async function untilSettled(namespace) {
  let before;
  await eventually(() => {
    const items = list(namespace, 'jobs,deployments');
    const previous = before;
    before = items.map(({ metadata }) => metadata.resourceVersion);
    expect(items.filter(({ status }) => !status.startTime && !status.conditions)).toEqual([]);
    expect(before).toEqual(previous);
  }, 60);
}

/** `action name` for all that a pass did not just keep. */
export const summaryOf = ({ actions }) =>
  actions.filter(({ action }) => action !== 'keep').map(({ action, name }) => `${action} ${name}`);

export class PrunerStage {
  installation: Installation;
  upstream;
  private stopAnswering;
  private token;
  private settings;
  private callers = 0;

  /** For the top of a test file. */
  constructor(readonly name) {
    beforeAll(() => this.install());
    afterAll(async () => {
      await this.stopAnswering?.();
      this.installation.remove();
    });
  }

  /** A namespace for the current test. No later pass sees it. */
  async caller(settings = undefined) {
    const subject = `${settings ? 'special' : 'plain'}-${this.callers++}`;
    const namespace = this.installation.namespaceOf(subject);
    if (settings) this.installation.write({ 'config/callers/current.yaml': { subject, ...settings } }).synth();
    const folder = this.installation.path('dist/callers', namespace);
    kubectl(['apply', '-f', join(folder, 'namespace.yaml'), '-f', folder]);
    onTestFinished(() => void kubectl(['label', 'namespace', namespace, `${this.name}.dev/managed-`]));

    const make = manifests(this.name, namespace);
    create(make.callerApplication());
    const present = () =>
      list(namespace, KINDS)
        .filter(({ metadata }) => !metadata.deletionTimestamp && !metadata.ownerReferences)
        .map(({ metadata }) => metadata.name)
        .filter((name) => name !== 'kube-root-ca.crt' && !name.startsWith(`${this.name}-`))
        .sort();
    const events = (reason) => list(namespace, 'events').filter((event) => event.reason === reason);
    return { ...make, present, events, settled: () => untilSettled(namespace) };
  }

  /** `proxy` is the URL of a fault proxy to go through. */
  client(proxy = undefined, retryPolicy = {}) {
    const agent = proxy ? undefined : new Agent({ keepAlive: true, ca: this.upstream.ca });
    const credentials = async () => ({ agent, headers: { authorization: `Bearer ${this.token}` } });
    return Client.of({ server: proxy ?? this.upstream.server, credentials }, { ...QUICK, ...retryPolicy });
  }

  proxy(intercept) {
    return faultProxy(this.upstream, intercept);
  }

  /** One pass in this process, with the settings of the CronJob's ConfigMap. */
  report({ proxy, retryPolicy, leaseSeconds, ...overrides } = {}) {
    const cluster = this.client(proxy, retryPolicy);
    const settings = { ...this.settings, ...overrides };
    const { signal } = new AbortController();
    return runPass({ cluster, argocd: cluster, settings, holder: randomUUID(), signal, leaseSeconds });
  }

  async pass(options = {}) {
    return summaryOf(await this.report(options));
  }

  /** Starts `paddock prune`. */
  command(args = [], proxy = undefined) {
    const cluster = proxy
      ? { server: proxy }
      : { server: this.upstream.server, 'certificate-authority-data': this.upstream.ca.toString('base64') };
    const file = `kubeconfig-${randomUUID()}`;
    this.installation.write({
      [file]: {
        'current-context': 'lab',
        clusters: [{ name: 'lab', cluster }],
        users: [{ name: 'pruner', user: { token: this.token } }],
        contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'pruner' } }],
      },
    });
    const env = { ...process.env, KUBECONFIG: this.installation.path(file), NO_COLOR: '1', FORCE_COLOR: undefined };
    const child = spawn(process.execPath, [PADDOCK, 'prune', ...args], { cwd: this.installation.root, env });
    const closed = new Promise((resolve) => child.on('close', (code, signal) => resolve(code ?? signal)));
    const ended = Promise.all([closed, text(child.stdout), text(child.stderr)]);
    return { child, ended: ended.then(([status, stdout, stderr]) => ({ status, stdout, stderr })) };
  }

  private async install() {
    const { name } = this;
    const subjects = Array.from({ length: PLAIN_CALLERS }, (_, index) => `plain-${index}`);
    const callers = Object.fromEntries(subjects.map((subject) => [subject, { subject }]));
    this.installation = new Installation(name).configure({ pruner: { grace: '0s' }, callers }).synth();
    const objects = this.installation.objects('dist/platform');
    this.settings = JSON.parse(objects.find(({ kind }) => kind === 'ConfigMap').data['settings.json']);
    const items = objects
      .filter(({ kind }) => kind !== 'CronJob')
      .sort((a, b) => Number(b.kind === 'Namespace') - Number(a.kind === 'Namespace'));
    create(...items);

    const make = manifests(name, `${name}-system`);
    create(make.root());
    const sets = ['callers', 'shared', 'runs'].map((which) => make.applicationSet(which));
    for (const set of sets) setStatus(create(set), set.status);
    this.stopAnswering = answerQuestions(name);
    const server = kubectl(['config', 'view', '-o', 'jsonpath={.clusters[0].cluster.server}']);
    this.upstream = { server, ca: readFileSync(join(LAB_DIR, 'pki/apiserver.crt')) };
    this.token = kubectl(['create', 'token', `${name}-pruner`, '-n', `${name}-system`]).trim();
    await eventually(async () => expect(await this.pass()).toEqual([]), 30);
  }
}
