// Proves that the ApplicationSet controller is at work. A stopped one leaves its ApplicationSets looking healthy, and
// nothing in them says when it last read git.
//
// So whoever is about to delete changes the message of the condition ResourcesUpToDate. The controller writes its own message back
// only once it has read git and made every Application. Argo CD's refresh annotation would be answered sooner, but
// whoever may patch an ApplicationSet itself can deploy anything. The status is a subresource with a right of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import { APPLICATION_SETS } from '../../core/kinds.js';
import { formatTime } from '../../core/time.js';
import { hasStatus } from '../api-error.js';
import type { Client, ObjectAddress } from '../client.js';
import { openQuestion, QUESTION, setProblem, UP_TO_DATE } from './health.js';

const ATTEMPTS = 5;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

/** Leaves an open question as it is, so that its age shows. A set in trouble needs none: to recover is to answer. */
export async function ask(argocd: Client, address: ObjectAddress): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const set = await argocd.get(APPLICATION_SETS, address);
    if (!set || openQuestion(set) || setProblem(set, argocd.now())) return;
    const question = { message: QUESTION, lastTransitionTime: formatTime(argocd.now()) };
    const conditions = set.status?.conditions?.map((each) =>
      each.type === UP_TO_DATE ? { ...each, ...question } : each,
    );
    const { resourceVersion } = set.metadata;
    try {
      await argocd.patch(
        APPLICATION_SETS,
        address,
        { metadata: { resourceVersion }, status: { conditions } },
        'status',
      );
      return;
    } catch (error) {
      if (!hasStatus(error, 409) || attempt >= ATTEMPTS) throw error;
    }
  }
}

/** Also ends when the set is in trouble, which it is once the question has been open for too long. */
export async function untilAnswered(argocd: Client, address: ObjectAddress, signal?: AbortSignal): Promise<void> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const set = await argocd.get(APPLICATION_SETS, address);
    if (!set || !openQuestion(set) || setProblem(set, argocd.now())) return;
    await sleep(pause, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}
