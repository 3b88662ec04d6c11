// What would make a Job run its steps more often than its retries say.
import { at, otherKeys } from '../../core/fields.js';
import { QUEUE_NAME } from '../../core/labels.js';
import { jobsOf } from '../fence/tasks.js';
import { labelOf } from '../../manifests/manifest.js';
import { type Breach, breachesAt } from './findings.js';
import type { Scope } from './scope.js';

/** With `ttlSecondsAfterFinished`, for one, the Job is deleted, and Argo CD creates it again. */
const SAFE_FIELDS = ['activeDeadlineSeconds', 'backoffLimit', 'podFailurePolicy', 'template'];

export function verifyRepeats({ caller }: Scope): Breach[] {
  return jobsOf(caller).flatMap((job) => {
    const spec = at(job.body, 'spec');
    const causes = [
      labelOf(job, QUEUE_NAME) !== undefined &&
        `the label ${QUEUE_NAME} is on the Job and not its pod, so Kueue suspends the Job to preempt it`,
      ...otherKeys(spec, SAFE_FIELDS).map((key) => `it has the field spec.${key}, which Paddock never writes`),
      typeof at(spec, 'backoffLimit') !== 'number' && 'it has no backoffLimit',
      at(spec, 'template', 'spec', 'restartPolicy') !== 'Never' && "its pod's restartPolicy is not Never",
    ];
    return breachesAt(
      'ceilings',
      job,
      causes.flatMap((cause) => (cause ? `${cause}, and its steps may run twice` : [])),
    );
  });
}
