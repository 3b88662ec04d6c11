import type { Construct } from 'constructs';
import { FOLDERS } from '../core/folders.js';
import type { Caller, Config, Installation } from '../config/model.js';
import { sharedBy } from '../config/shared.js';
import { KeptClaim } from '../constructs/claims.js';
import { EgressProxy } from '../constructs/shared/egress-proxy.js';
import { ScheduleCronJob } from '../constructs/shared/schedule.js';
import { ServiceDeployment } from '../constructs/shared/shared-service.js';
import { cronJobName, sharedServiceName } from '../core/names.js';
import { FolderChart, ofCaller } from './folder-chart.js';

/** Of one caller. */
export type CallerWork = Pick<Config, 'runs' | 'schedules'>;

/** What outlives one caller's runs. No file names a run, so two branches that add the same one merge. */
export class SharedChart extends FolderChart {
  constructor(scope: Construct, installation: Installation, caller: Caller, { runs, schedules }: CallerWork) {
    super(scope, FOLDERS.shared.name, installation, ofCaller(FOLDERS.shared, caller));
    const { claims, proxies } = sharedBy(caller, [...schedules, ...runs]);
    for (const kept of claims) new KeptClaim(this, kept.claim, installation, caller, kept);
    for (const [name, allow] of proxies) new EgressProxy(this, name, { installation, caller, allow });
    for (const service of caller.services)
      new ServiceDeployment(this, sharedServiceName(service.name), installation, caller, service);
    for (const schedule of schedules) new ScheduleCronJob(this, cronJobName(schedule.id), installation, schedule);
  }
}
