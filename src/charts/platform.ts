import type { Construct } from 'constructs';
import { FOLDERS } from '../core/folders.js';
import type { Installation } from '../config/model.js';
import { HandoverGuard } from '../constructs/handover.js';
import { Admission } from '../constructs/platform/admission.js';
import { AlertRules } from '../constructs/platform/alerts.js';
import { Canary } from '../constructs/platform/canary.js';
import { AccessRoles, RunRole } from '../constructs/platform/cluster-roles.js';
import { PrunerAccess } from '../constructs/platform/pruner-access.js';
import { Pruner, PrunerProgram } from '../constructs/platform/pruner.js';
import { SystemNamespace } from '../constructs/platform/system-namespace.js';
import { FolderChart } from './folder-chart.js';

/** What all callers rely on. */
export class PlatformChart extends FolderChart {
  constructor(
    scope: Construct,
    installation: Installation,
    { withRunRole, withNamed }: Record<'withRunRole' | 'withNamed', boolean>,
  ) {
    const folder = FOLDERS.platform;
    const namespace = installation.names.systemNamespace;
    super(scope, folder.name, installation, { folder, path: folder.name, namespace, owner: 'the platform' });
    new SystemNamespace(this, 'namespace', installation);
    new AccessRoles(this, 'access-roles', installation);
    new Pruner(this, 'pruner', installation);
    new PrunerAccess(this, 'pruner-access', installation);
    new PrunerProgram(this, 'pruner-program', installation);
    if (installation.admission) new Admission(this, 'admission', installation);
    if (withNamed) new HandoverGuard(this, 'handover', installation);
    if (withRunRole) new RunRole(this, 'run-role', installation);
    if (installation.enforced) new Canary(this, 'canary', installation);
    if (installation.alerts) new AlertRules(this, 'alerts', installation, installation.alerts);
  }
}
