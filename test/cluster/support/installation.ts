// One Paddock in the lab, with a name and a git repository of its own, so that test files can share a cluster.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Workspace } from '../../support/workspace.js';
import { eventually, kubectl, LAB_DIR, list, poll, tryKubectl } from './kubectl.js';

export const BUSYBOX = 'lab.test/busybox:1';
export const ISSUER = 'https://login.example.com';
export const PUBLIC_HOST = '203.0.113.10';
export const PRIVATE_HOST = '10.99.0.10';

export class Installation extends Workspace {
  readonly remote;
  readonly repoURL;

  constructor(
    readonly name,
    repository = name,
  ) {
    super();
    this.remote = join(LAB_DIR, 'git', `${repository}.git`);
    this.repoURL = `git://127.0.0.1/${repository}.git`;
    rmSync(this.remote, { recursive: true, force: true });
    this.git('init', '-q', '--bare', '--initial-branch', 'main', this.remote);
    this.git('init', '-q', '--initial-branch', 'main');
    this.git('config', 'user.name', 'Test');
    this.git('config', 'user.email', 'test@example.com');
    this.git('remote', 'add', 'origin', this.repoURL);
  }

  /** Writes config/paddock.yaml: what the lab needs, then `settings`. */
  configure({ defaults = {}, ...settings } = {}) {
    return this.write({
      'config/paddock.yaml': {
        name: this.name,
        argocd: { repoURL: this.repoURL },
        images: { node: 'lab.test/node:1', busybox: BUSYBOX, squid: 'lab.test/squid:1' },
        defaults: { issuer: ISSUER, ...defaults },
        ...settings,
      },
    });
  }

  namespaceOf(subject, issuer = ISSUER) {
    return `${this.name}-${createHash('sha256').update(`${issuer}\0${subject}`).digest('hex').slice(0, 16)}`;
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.root, encoding: 'utf8' }).trim();
  }

  /** Writes the files, synthesizes, commits and pushes. */
  push(files = {}) {
    this.write(files).synth();
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', 'Change');
    this.git('push', '-q', '--force', 'origin', 'main');
    return this;
  }

  bootstrap() {
    kubectl(['apply', '-f', this.path('dist/bootstrap.yaml')]);
    return this;
  }

  applications() {
    return list('argocd', 'applications', `${this.name}.dev/root=${this.name}-root`);
  }

  /** Waits until each folder of dist/ has its Application, and all are Synced at the last commit. */
  async synced() {
    const folders = Object.keys(this.files()).filter((path) => path.includes('/'));
    const state = `Synced at ${this.git('rev-parse', 'HEAD')}`;
    const wanted = Object.fromEntries(folders.map((path) => [join('dist', path, '..'), state]));
    await eventually(async () => {
      const applications = await poll('argocd', 'applications', `${this.name}.dev/root=${this.name}-root`);
      const states = applications.map(({ spec, status }) => [
        spec.source.path,
        `${status?.sync?.status} at ${status?.sync?.revision}`,
      ]);
      expect(Object.fromEntries(states)).toEqual(wanted);
    });
  }

  pods(namespace, run, task = undefined) {
    return list(namespace, 'pods', `${this.name}.dev/run=${run}${task ? `,${this.name}.dev/id=${task}` : ''}`);
  }

  /** Waits until a task's Job has ended. Gives its last pod, and the logs of its containers by their names. */
  async ended(namespace, run, task) {
    const job = await eventually(async () => {
      const [found] = await poll(namespace, 'jobs', `${this.name}.dev/run=${run},${this.name}.dev/id=${task}`);
      const conditions = found?.status.conditions?.map(({ type }) => type) ?? [];
      expect(conditions.join(), `the Job of ${run}/${task}`).toMatch(/Complete|Failed/);
      return found;
    });
    const byAge = (a, b) => Date.parse(a.metadata.creationTimestamp) - Date.parse(b.metadata.creationTimestamp);
    const statusesOf = (pod) => [
      ...(pod?.status.initContainerStatuses ?? []),
      ...(pod?.status.containerStatuses ?? []),
    ];
    // A busy kubelet can report a pod's end before that of its containers.
    const pod = await eventually(() => {
      const last = this.pods(namespace, run, task).sort(byAge).at(-1);
      expect(statusesOf(last).filter(({ state }) => state.running)).toEqual([]);
      return last;
    });
    const started = statusesOf(pod)
      .filter(({ state }) => state.terminated?.containerID)
      .map(({ name }) => name);
    const logOf = (name) => kubectl(['logs', '-n', namespace, pod.metadata.name, '-c', name]);
    const logs = Object.fromEntries(started.map((name) => [name, logOf(name)]));
    return { job, pod, logs, succeeded: job.status.succeeded === 1 };
  }

  /** Takes it all off the cluster, where it would slow the tests that follow. */
  override remove() {
    const mine = ['-l', `${this.name}.dev/managed=true`, '--wait=false'];
    // First, so that a sync that is under way finds nothing to create again.
    rmSync(this.remote, { recursive: true, force: true });
    kubectl(['delete', 'appproject', `${this.name}-root`, '-n', 'argocd', '--ignore-not-found']);
    kubectl(['delete', 'application', `${this.name}-root`, '-n', 'argocd', '--ignore-not-found']);
    kubectl(['delete', 'applicationsets', '-n', 'argocd', '--cascade=background', ...mine]);
    for (const { metadata } of this.applications()) {
      const patch = ['--type=merge', '-p', '{"metadata":{"finalizers":null}}'];
      if (metadata.finalizers) tryKubectl(['patch', 'application', metadata.name, '-n', 'argocd', ...patch]);
    }
    kubectl(['delete', 'applications,appprojects,roles,rolebindings', '-n', 'argocd', ...mine]);
    kubectl(['delete', 'namespaces,clusterroles,clusterrolebindings', ...mine]);
    // With 1.30, kubectl fails on an empty list of these kinds.
    for (const kind of ['validatingadmissionpolicies', 'validatingadmissionpolicybindings'])
      kubectl(['delete', '--raw', `/apis/admissionregistration.k8s.io/v1/${kind}?labelSelector=${mine[1]}`]);
    super.remove();
  }
}
