import type { Service } from '../../config/model.js';
import { ifAny } from '../../core/collections.js';
import { SERVICE_PREFIX } from '../../core/containers.js';
import { k8s } from '../k8s.js';
import { literal, shellCommand } from '../pod/literal.js';
import { javaProxyOption, splitVariables, processFields, shellOf } from './process.js';
import type { TaskProps } from './props.js';
import { runnerCommand, TOOLS_MOUNT } from './runner.js';
import type { SecretFiles } from './secret-files.js';
import { shmMounts } from './volumes.js';

const PROBE_PERIOD = 2;
/** A healthcheck asks its own service, and BusyBox's wget knows no `no_proxy`. */
const WITHOUT_PROXY = 'unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY; ';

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
  const { cmd } = service;
  return {
    name: SERVICE_PREFIX + service.name,
    image: service.image,
    ...(cmd === undefined ? { args: service.args?.map(literal) } : shellLine(service, cmd, javaProxyOption(props))),
    ports: ifAny(service.ports.map((containerPort) => ({ containerPort }))),
    ...processFields(cmd === undefined ? service : { ...service, env: splitVariables(service.env).env }, props),
    volumeMounts: ifAny([...mounts, ...(hasShellLine(service) ? [TOOLS_MOUNT] : [])]),
  };
}

export function hasShellLine({ cmd, healthcheck }: Service): boolean {
  return cmd !== undefined || healthcheck !== undefined;
}

function shellLine(service: Service, line: string, more: string[] = []): { command: string[]; args: string[] } {
  const options = ['exec', 'shell', ...splitVariables(service.env).options, ...more];
  return runnerCommand(SERVICE_PREFIX + service.name, options, shellCommand(line, shellOf(service)));
}

export function healthProbe(service: Service, failureThreshold: number): k8s.Probe | undefined {
  const [{ healthcheck }, [port]] = [service, service.ports];
  const timing = { periodSeconds: PROBE_PERIOD, timeoutSeconds: 10, failureThreshold };
  if (healthcheck !== undefined) {
    const { command, args } = shellLine(service, WITHOUT_PROXY + healthcheck);
    return { exec: { command: [...command, ...args] }, ...timing };
  }
  return port === undefined ? undefined : { tcpSocket: { port: k8s.IntOrString.fromNumber(port) }, ...timing };
}
