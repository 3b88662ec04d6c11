// The faults of the seeded test. Each hits one installation, but a restart hits all of the lab.
import { renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { paddock } from '../../support/command.js';
import { controller, deleteApplications } from './argocd.js';
import { eventually, get, kubectl, list, tryKubectl } from './kubectl.js';
import { follow } from './on-call.js';
import { evict, statusOf, task } from './operate.js';

/**
 * By name. `pick` chooses one of a list by the seed, and `podAtWork` gives a pod in which a step runs.
 * `cancelled` collects the ids of the runs that a fault has submitted and cancelled.
 * Each fault gives how many objects it has hit.
 */
export function faultsOf(lab, { pick, podAtWork, cancelled }) {
  const root = `${lab.name}-root`;
  const stopPod = (stop) => async () => {
    const { metadata } = await podAtWork();
    stop(metadata.namespace, metadata.name);
    return 1;
  };
  const deleteSome = (cascade) => async () => {
    const names = lab
      .applications()
      .filter(({ metadata }) => !metadata.deletionTimestamp && pick([true, true, false]))
      .map(({ metadata }) => metadata.name);
    const { uid } = get('argocd', 'application', root).metadata;
    await deleteApplications(names, cascade);
    if (names.includes(root)) {
      // Nothing but a person brings the root back.
      await eventually(async () => {
        const { blockers } = await statusOf(lab);
        const missing = blockers.find(({ code, message }) => code === 'application-missing' && message.includes(root));
        if (missing) await follow(lab, missing);
        expect(get('argocd', 'application', root).metadata.uid).not.toBe(uid);
      });
    }
    return names.length;
  };
  const restart = (name) => async () => {
    await controller('stop', name);
    await sleep(pick([0, 2000, 4000]));
    await controller('start', name);
    return 1;
  };
  const sets = ['applicationsets', '-n', 'argocd', '-l', `${lab.name}.dev/root`];

  return {
    'evicted pods': stopPod(evict),
    'deleted pods': stopPod((namespace, name) => kubectl(['delete', 'pod', name, '-n', namespace, '--wait=false'])),
    'attempts to delete Jobs and claims': async () => {
      const { metadata } = await eventually(() => list(lab.namespaceOf('ana'), 'jobs')[0] ?? expect.fail('no Job yet'));
      const inNamespace = ['-n', metadata.namespace, '--wait=false'];
      const attempts = [
        ['delete', 'job', metadata.name, `--cascade=${pick(['background', 'foreground', 'orphan'])}`],
        ['delete', 'jobs', '--all'],
        ['delete', 'pvc', '--all'],
        ['replace', '--force', '-R', '-f', lab.path('dist/runs')],
      ];
      for (const args of attempts) expect(tryKubectl([...args, ...inNamespace]).stderr).toContain('allow-deletion');
      return attempts.length;
    },
    'Applications deleted with cascade': () => deleteSome(pick(['foreground', 'background']))(),
    'Applications deleted without cascade': deleteSome('none'),
    'deleted ApplicationSets': async () => {
      const { length } = list('argocd', 'applicationsets', `${lab.name}.dev/root`);
      kubectl(['delete', ...sets, `--cascade=${pick(['foreground', 'background'])}`, '--wait=false']);
      return length;
    },
    'restarts of the application controller': restart('application-controller'),
    'restarts of the ApplicationSet controller': restart('applicationset-controller'),
    'cancels and passes of the pruner with the ApplicationSet controller stopped': async () => {
      const id = `cancelled-${cancelled.length}`;
      cancelled.push(id);
      await controller('stop', 'applicationset-controller');
      lab.push({ [`config/runs/ana/${id}.yaml`]: { tasks: { go: task('true') } } });
      expect(await paddock(lab, ['run', 'cancel', `ana/${id}`])).toMatchObject({ status: 0 });
      // Without a grace, one pass marks an orphan and the next deletes it.
      for (const _pass of [1, 2]) await paddock(lab, ['prune']);
      await controller('start', 'applicationset-controller');
      return 1;
    },
    'git outages': async () => {
      renameSync(lab.remote, `${lab.remote}.away`);
      await sleep(pick([6000, 9000, 12_000]));
      renameSync(`${lab.remote}.away`, lab.remote);
      // As a webhook would. After an error a set does not look at git again for three minutes.
      kubectl(['annotate', ...sets, '--overwrite', 'argocd.argoproj.io/application-set-refresh=true']);
      return 1;
    },
  };
}
