import { expect, onTestFinished, test } from 'vitest';
import { onTerminal, paddock } from '../../support/command.js';
import { answerQuestions, letQuestionsAge } from '../support/argocd.js';
import { apply, eventually, get, kubectl } from '../support/kubectl.js';
import { OperateStage } from '../support/operate-stage.js';
import { setStatus } from '../support/pruner-stage.js';

const claim = (namespace, name) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name, namespace },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } },
});
const isGoing = (namespace) => {
  const found = get('default', 'namespace', namespace);
  return !found || 'deletionTimestamp' in found.metadata;
};

function stageWithCaller(name) {
  const stage = OperateStage.of(name, {}, { 'config/callers/ana.yaml': { subject: 'ana' } }).sync();
  const namespace = stage.namespaceOf('ana');
  apply(claim(namespace, 'cache'));
  return { stage, namespace, application: `caller-${namespace.slice(-16)}` };
}

test('purge deletes nothing while anything speaks against it, and then the namespace', async () => {
  const { stage, namespace, application } = stageWithCaller('pg-closed');
  const refuses = async (status, message, args = [namespace, '--yes']) => {
    expect(await paddock(stage, ['caller', 'purge', ...args])).toMatchObject({
      status,
      stderr: expect.stringMatching(message),
    });
    expect(isGoing(args[0])).toBe(false);
  };
  const set = { kind: 'ApplicationSet', metadata: { name: 'pg-closed-callers', namespace: 'argocd' } };

  await refuses(2, /still declares ana/);
  await refuses(1, /pg-closed-system was not made by Paddock: it lacks the label/, ['pg-closed-system', '--yes']);
  stage.write({ 'config/callers/ana.yaml': null });
  await refuses(1, /Argo CD still has the Application pg-closed-caller-/);

  // Deleted by hand while the set's controller is down.
  stage.deleteApplication(application);
  setStatus(set, { resources: [{ name: `pg-closed-${application}` }] });
  await refuses(1, /Argo CD still has the Application pg-closed-caller-/);
  setStatus(set, { resources: [] });

  apply(stage.application('argocd', { sync: { status: 'Unknown' } }));
  await refuses(1, /pg-closed-root is Unknown, so what git declares is not known/);
  apply(stage.application('argocd'));

  kubectl(['label', 'namespace', namespace, 'pg-closed.dev/managed-']);
  await refuses(1, /was not made by Paddock/);
  kubectl(['label', 'namespace', namespace, 'pg-closed.dev/managed=true']);

  await refuses(1, /still has the account pg-closed-task/);
  kubectl(['delete', 'serviceaccount', 'pg-closed-task', '-n', namespace]);

  kubectl(['annotate', 'pvc', 'cache', '-n', namespace, 'pg-closed.dev/keep=true']);
  await refuses(1, /the PersistentVolumeClaim cache is marked pg-closed.dev\/keep/);
  kubectl(['annotate', 'pvc', 'cache', '-n', namespace, 'pg-closed.dev/keep-']);

  await refuses(2, /--yes is needed/, [namespace]);

  const unanswered = refuses(1, /pg-closed-callers has not been reconciled/);
  await letQuestionsAge('pg-closed-callers');
  await unanswered;
  onTestFinished(answerQuestions('pg-closed'));
  const message = () => get('argocd', 'applicationset', 'pg-closed-callers').status.conditions[0].message;
  await eventually(() => expect(message()).not.toContain('Paddock'));

  kubectl(['create', 'secret', 'generic', 'git', '-n', namespace, '--from-literal=token=hunter2']);
  const { status, stdout } = await paddock(stage, ['caller', 'purge', namespace, '--yes']);
  expect(status).toBe(0);
  expect(stdout).toMatch(/was the namespace of ana .*\nPersistentVolumeClaim +cache +2Gi\nSecret +git\n/s);
  expect(stdout).not.toMatch(/hunter2|aHVudGVyMg/);
  expect(isGoing(namespace)).toBe(true);
});

test('on a terminal purge asks for the name, and looks again after the answer', async () => {
  const { stage, namespace, application } = stageWithCaller('pg-asks');
  stage.write({ 'config/callers/ana.yaml': null }).deleteApplication(application);
  kubectl(['delete', 'serviceaccount', 'pg-asks-task', '-n', namespace]);
  onTestFinished(answerQuestions('pg-asks'));
  const answering = async (answer, meanwhile = () => {}) => {
    const { child, seen, ended } = onTerminal(stage, ['caller', 'purge', namespace]);
    await eventually(() => expect(seen.stdout).toContain('Type the namespace'), 60);
    meanwhile();
    child.stdin.write(answer);
    return [(await ended).status, isGoing(namespace)];
  };

  expect(await answering('yes\n')).toEqual([1, false]);
  expect(await answering(`${namespace}\n`, () => apply(claim(namespace, 'unseen')))).toEqual([1, false]);
  expect(await answering(`${namespace}\n`)).toEqual([0, true]);
});
