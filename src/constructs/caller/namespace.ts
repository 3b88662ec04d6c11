import { Construct } from 'constructs';
import type { Caller, Naming } from '../../config/model.js';
import { ceilingAnnotations } from '../../core/admission/ceilings.js';
import { formatDuration } from '../../core/duration.js';
import { FOLDERS } from '../../core/folders.js';
import { POD_SECURITY } from '../../core/labels.js';
import { callerRunSettings } from '../../core/run-settings.js';
import { toYaml } from '../../output/yaml.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';

export interface CallerProps {
  readonly naming: Naming;
  readonly caller: Caller;
}

/** The Namespace. Its annotations tell the review and the pruner, which read no config, whose it is. */
export class Namespace extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const { keys } = naming;

    addObject(this, 'namespace', k8s.KubeNamespace, {
      metadata: metadata(naming, {
        name: caller.namespace,
        labels: {
          ...caller.namespaceLabels,
          [keys.caller]: caller.namespace,
          [keys.installation]: naming.name,
          [POD_SECURITY]: caller.podSecurity,
        },
        content: FOLDERS.callers.holds.namespace,
        annotations: {
          ...caller.namespaceAnnotations,
          [keys.callerName]: caller.name,
          ...(caller.issuer !== undefined && { [keys.issuer]: caller.issuer }),
          ...(caller.subject !== undefined && { [keys.subject]: caller.subject }),
          [keys.keepFor]: keepTime(caller.keepVolumes),
          [keys.maxPending]: formatDuration(caller.maxPending),
          [keys.maxTaskDuration]: formatDuration(caller.maxTaskDuration),
          [keys.runSettings]: toYaml(callerRunSettings(caller)),
          ...ceilingAnnotations(caller, caller.services.length > 0, keys),
          ...(caller.server && { [keys.server]: 'true' }),
        },
      }),
    });
  }
}

export function keepTime(keepVolumes: number | 'forever'): string {
  return keepVolumes === 'forever' ? keepVolumes : formatDuration(keepVolumes);
}
