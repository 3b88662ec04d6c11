// An installation on a bare API server, where the test acts for Argo CD and for the kubelet.
import { readdirSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { Installation } from './installation.js';
import { apply, eventually, kubectl, list } from './kubectl.js';
import { NO_PASSES } from './operate.js';
import { setStatus } from './pruner-stage.js';

const WELL = {
  conditions: [{ type: 'ResourcesUpToDate', status: 'True', reason: 'ApplicationSetUpToDate', message: '' }],
};

export class OperateStage extends Installation {
  /** For the current test. */
  static of(name, settings, files = {}) {
    const stage = new OperateStage(name).configure({ pruner: NO_PASSES, networkPolicy: 'unenforced', ...settings });
    onTestFinished(() => stage.remove());
    // A lab without Argo CD has no git server.
    stage.git('remote', 'set-url', 'origin', stage.remote);
    return stage.push(files);
  }

  /** Applies the output, but for the runs in `unsynced`, with a Synced Application for each folder. */
  sync(...unsynced) {
    const below = (folder) => readdirSync(this.path('dist', folder)).map((name) => `${folder}/${name}`);
    const has = (folder) => readdirSync(this.path('dist')).includes(folder);
    const runs = has('runs') ? below('runs').flatMap(below) : [];
    const folders = [
      'argocd',
      'platform',
      ...below('callers'),
      ...runs.filter((run) => !unsynced.includes(run.split('/')[2])),
    ];
    const objects = folders.flatMap((folder) => this.objects(`dist/${folder}`));
    const isFirst = ({ kind }) => Number(kind === 'Namespace');
    this.bootstrap();
    apply(...objects.sort((a, b) => isFirst(b) - isFirst(a)));
    apply(...folders.map((folder) => this.application(folder)));
    for (const set of objects.filter(({ kind }) => kind === 'ApplicationSet')) setStatus(set, WELL);
    return this;
  }

  application(folder, status = {}) {
    const [kind, namespace, run] = folder.split('/');
    const names = { argocd: 'root', platform: 'platform', callers: `caller-${namespace?.slice(-16)}` };
    const digest = this.namespaceOf(run, namespace).slice(-16);
    const labels = {
      [`${this.name}.dev/managed`]: 'true',
      [`${this.name}.dev/root`]: `${this.name}-root`,
      [`${this.name}.dev/caller`]: namespace,
    };
    const resources = this.objects(`dist/${folder}`).map((each) => ({
      kind: each.kind,
      name: each.metadata.name,
      status: 'Synced',
    }));
    return {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: `${this.name}-${names[kind] ?? `run-${run}-${digest}`}`, namespace: 'argocd', labels },
      spec: {
        project: 'default',
        source: { repoURL: this.repoURL, path: `dist/${folder}` },
        destination: { namespace },
      },
      status: { sync: { status: 'Synced' }, reconciledAt: new Date().toISOString(), resources, ...status },
    };
  }

  /** Makes the pod of each run, by its id, run its step or end with an exit code. */
  async act(namespace, outcomes) {
    const labelOf = ({ metadata }) => metadata.labels[`${this.name}.dev/run`];
    const pods = await eventually(() => {
      const found = list(namespace, 'pods');
      expect(found.map(labelOf)).toEqual(expect.arrayContaining(Object.keys(outcomes)));
      return found.filter((pod) => labelOf(pod) in outcomes);
    }, 60);
    const startedAt = new Date().toISOString();
    for (const pod of pods) {
      const exitCode = outcomes[labelOf(pod)];
      const state =
        exitCode === 'running'
          ? { running: { startedAt } }
          : { terminated: { exitCode, startedAt, containerID: 'test://1' } };
      const step = { name: 'step-1', image: 'x', imageID: '', ready: false, restartCount: 0, state };
      setStatus(pod, {
        phase: { running: 'Running', 0: 'Succeeded' }[exitCode] ?? 'Failed',
        containerStatuses: [step],
      });
    }
    const ending = Object.keys(outcomes).filter((id) => outcomes[id] !== 'running');
    await eventually(() => {
      const ended = list(namespace, 'jobs').filter(({ status }) => status.conditions?.length > 0);
      expect(ended.map(labelOf)).toEqual(expect.arrayContaining(ending));
    }, 60);
  }

  deleteApplication(name) {
    kubectl(['delete', 'application', `${this.name}-${name}`, '-n', 'argocd']);
  }
}
