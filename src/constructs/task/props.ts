import type { Installation, Run, SharedService, Task } from '../../config/model.js';
import { proxyName, sharedServiceName } from '../../core/names.js';

export interface TaskProps {
  readonly installation: Installation;
  readonly run: Run;
  readonly task: Task;
}

export function proxyOf({ network }: Task): string | undefined {
  return typeof network === 'object' ? proxyName(network.allow) : undefined;
}

/** The kubelet's variable for a Service's address. A limited pod has no DNS to find its proxy with. */
export function serviceHostVariable(service: string): string {
  return `${service.toUpperCase().replaceAll('-', '_')}_SERVICE_HOST`;
}

export function addressVariable({ name }: SharedService): string {
  return serviceHostVariable(sharedServiceName(name));
}
