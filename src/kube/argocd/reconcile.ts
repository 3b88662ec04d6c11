// Proves that the ApplicationSet controller is running. When it stops, its ApplicationSets still look healthy, and
// nothing in them says when it last read git.
//
// Before a deletion, Paddock therefore overwrites the message of the condition ResourcesUpToDate. The controller writes
// its own message back only after it has read git and created every Application.
//
// Argo CD's refresh annotation would be quicker, but the right to patch an ApplicationSet is the right to deploy
// anything. The status is a subresource, so RBAC can grant it alone.
import { setTimeout as sleep } from 'node:timers/promises';
import { APPLICATION_SETS } from '../../core/kinds.js';
import { formatTime } from '../../core/time.js';
import { hasStatus } from '../api-error.js';
import type { Client, ObjectAddress } from '../client.js';
import { pendingRequest, REQUEST_MESSAGE, setProblem, UP_TO_DATE } from './health.js';

const ATTEMPTS = 5;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

/**
 * A pending request is left alone, so that its age shows. An unhealthy set needs none: it recovers only by reconciling.
 */
export async function requestReconcile(argocd: Client, address: ObjectAddress): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const set = await argocd.get(APPLICATION_SETS, address);
    if (!set || pendingRequest(set) || setProblem(set, argocd.now())) return;
    const request = { message: REQUEST_MESSAGE, lastTransitionTime: formatTime(argocd.now()) };
    const conditions = set.status?.conditions?.map((each) =>
      each.type === UP_TO_DATE ? { ...each, ...request } : each,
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

/** Also returns when the set is unhealthy, as it is once the request has been pending for too long. */
export async function untilReconciled(argocd: Client, address: ObjectAddress, signal?: AbortSignal): Promise<void> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const set = await argocd.get(APPLICATION_SETS, address);
    if (!set || !pendingRequest(set) || setProblem(set, argocd.now())) return;
    await sleep(pause, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}
