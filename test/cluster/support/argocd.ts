// What people and accidents do to Argo CD.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { APPLICATION_SETS, APPLICATIONS } from '../../../src/core/kinds.js';
import { hasStatus } from '../../../src/kube/api-error.js';
import { connect } from '../../../src/kube/kubeconfig.js';
import { start } from '../../support/command.js';
import { PROJECT } from '../../support/workspace.js';
import { eventually, get, kubectl } from './kubectl.js';

/**
 * The two requests of Argo CD's UI, as close together as its server sends them. `cascade` is `foreground`,
 * `background` or `none`.
 */
export async function deleteApplications(names, cascade) {
  const { argocd } = await connect({});
  const finalizers = cascade === 'none' ? null : [`resources-finalizer.argocd.argoproj.io/${cascade}`];
  for (const name of names) {
    const address = { namespace: 'argocd', name };
    // One that is already going takes no new finalizer.
    const isGoing = (error) => hasStatus(error, 404) || hasStatus(error, 422) || Promise.reject(error);
    await argocd.patch(APPLICATIONS, address, { metadata: { finalizers } }).catch(isGoing);
    await argocd.delete(APPLICATIONS, address);
  }
}

/** `verb` is `stop` or `start`. It disturbs every installation in the lab, so it is for the suite `faults` alone. */
export async function controller(verb, name) {
  expect(await start(PROJECT, ['test/lab/lab', verb, name]).ended).toMatchObject({ status: 0 });
}

const isQuestion = ({ message }) => message?.startsWith('Paddock');

/**
 * For a lab without Argo CD: does what the ApplicationSet controller does at the end of each round, until the function
 * that it gives is called.
 */
export function answerQuestions(installation) {
  const stop = new AbortController();
  const answering = connect({}).then(async ({ argocd }) => {
    for (; !stop.signal.aborted; await sleep(200)) {
      const sets = await argocd.list(APPLICATION_SETS, {
        namespace: 'argocd',
        labelSelector: `${installation}.dev/managed`,
      });
      for (const { metadata, status } of sets.filter((set) => set.status?.conditions?.some(isQuestion))) {
        const conditions = status.conditions.map((each) => ({ ...each, message: 'As Argo CD puts it' }));
        await argocd.patch(APPLICATION_SETS, metadata, { status: { conditions } }, 'status');
      }
    }
  });
  return () => {
    stop.abort();
    return answering;
  };
}

/** Waits until each set has an open question, and makes it older, so that no test has to wait for five minutes. */
export async function letQuestionsAge(...sets) {
  for (const name of sets) {
    const index = await eventually(() => {
      const found = get('argocd', 'applicationset', name).status.conditions.findIndex(isQuestion);
      expect(found, `a question to ${name}`).not.toBe(-1);
      return found;
    });
    const value = new Date(Date.now() - 301_000).toISOString().replace(/\.\d+Z/, 'Z');
    const patch = JSON.stringify([{ op: 'replace', path: `/status/conditions/${index}/lastTransitionTime`, value }]);
    kubectl(['patch', 'applicationset', name, '-n', 'argocd', '--subresource=status', '--type=json', '-p', patch]);
  }
}
