import type { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import { FOLDERS } from '../core/folders.js';
import type { Installation, Run } from '../config/model.js';
import { WorkspaceClaim } from '../constructs/claims.js';
import { TaskJob } from '../constructs/task/task-job.js';
import { FolderChart, ofCaller } from './folder-chart.js';
import { childNamed } from './lookup.js';

/** One run: a Job for each task. */
export class RunChart extends FolderChart {
  private readonly jobs = new Map<string, ApiObject>();

  constructor(scope: Construct, installation: Installation, run: Run) {
    const { caller, id, ownClaim } = run;
    super(scope, id, installation, { ...ofCaller(FOLDERS.runs, caller, run), labels: { [installation.keys.run]: id } });
    if (ownClaim) new WorkspaceClaim(this, 'workspace', installation, run, ownClaim);
    for (const task of run.tasks) {
      // With the prefix, a task called kustomization does not turn the folder into a Kustomize source.
      const { node } = new TaskJob(this, `task-${task.name}`, { installation, run, task });
      this.jobs.set(task.name, node.findChild('job') as ApiObject);
    }
  }

  job(task: string): ApiObject {
    return childNamed(this, 'task', task, this.jobs);
  }
}
