import type { Service } from '../../config/model.js';
import { SERVICE_PREFIX } from '../../core/containers.js';
import { ifAny } from '../../core/if-any.js';
import { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { processFields, shellOf } from './process.js';
import type { TaskProps } from './props.js';
import type { SecretFiles } from './secret-files.js';
import { shmMounts } from './volumes.js';

const PROBE_PERIOD = 2;

/** Native sidecars: they start before the steps, and take their place in the queue and their end with the task. */
export function serviceContainers(props: TaskProps, secrets: SecretFiles): k8s.Container[] {
  const { task } = props;
  return task.services.map((service) => ({
    ...serviceContainer(service, props, [...shmMounts(task), ...secrets.mountsFor(service)]),
    restartPolicy: 'Always',
    // A slow start is not cut short by a restart; the task's timeout is the only limit.
    startupProbe: healthProbe(service, Math.ceil(task.timeout / PROBE_PERIOD)),
  }));
}

export function serviceContainer(service: Service, props: TaskProps, mounts: k8s.VolumeMount[]): k8s.Container {
  return {
    name: SERVICE_PREFIX + service.name,
    image: service.image,
    command: service.cmd === undefined ? undefined : shellCommand(service.cmd, shellOf(service)),
    args: service.args?.map(literal),
    ports: ifAny(service.ports.map((containerPort) => ({ containerPort }))),
    ...processFields(service, props),
    volumeMounts: ifAny(mounts),
  };
}

export function healthProbe(service: Service, failureThreshold: number): k8s.Probe | undefined {
  const [{ healthcheck }, [port]] = [service, service.ports];
  const timing = { periodSeconds: PROBE_PERIOD, timeoutSeconds: 10, failureThreshold };
  if (healthcheck !== undefined) return { exec: { command: shellCommand(healthcheck, shellOf(service)) }, ...timing };
  return port === undefined ? undefined : { tcpSocket: { port: k8s.IntOrString.fromNumber(port) }, ...timing };
}
