import { Construct } from 'constructs';
import type { Installation, Schedule, Task } from '../../config/model.js';
import { cronJobName } from '../../core/names.js';
import { managedLabels } from '../../core/labels.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addWorkload } from '../object.js';
import { poolPatch } from '../pod/patch.js';
import { runLabels } from '../task/pod.js';
import { jobSpec } from '../task/task-job.js';

/** One schedule. Its Jobs are not in git, so Argo CD creates none of them again. */
export class ScheduleCronJob extends Construct {
  constructor(scope: Construct, id: string, installation: Installation, run: Schedule) {
    super(scope, id);
    const { caller, timing } = run;
    const props = { installation, run, task: run.tasks[0] as Task };
    addWorkload(this, 'cron-job', k8s.KubeCronJob, {
      metadata: metadata(installation, {
        name: cronJobName(run.id),
        namespace: caller.namespace,
        labels: { [installation.keys.schedule]: run.id },
      }),
      spec: () => ({
        schedule: timing.schedule,
        timeZone: timing.timeZone,
        suspend: timing.suspend,
        concurrencyPolicy: 'Forbid',
        startingDeadlineSeconds: caller.maxPending,
        successfulJobsHistoryLimit: timing.history,
        failedJobsHistoryLimit: timing.history,
        jobTemplate: {
          metadata: { labels: { ...runLabels(props), ...managedLabels(installation.keys) } },
          spec: jobSpec(props),
        },
      }),
      patch: poolPatch(props.task.pool, 'spec', 'jobTemplate', 'spec', 'template'),
    });
  }
}
