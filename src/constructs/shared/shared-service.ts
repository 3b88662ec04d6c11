import { Construct } from 'constructs';
import { type Content, FOLDERS } from '../../core/folders.js';
import type { Caller, Installation, SharedService } from '../../config/model.js';
import { taskOf } from '../../config/shared.js';
import { ifAny } from '../../core/collections.js';
import { serviceUsersPolicyName, sharedServiceName } from '../../core/names.js';
import { addServiceWithPolicies, addDeployment } from './backend.js';
import type { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { podMetadata, podSpecBase } from '../pod/base.js';
import { gate, networkFields, networkLabels, podSecurity } from '../task/pod.js';
import type { TaskProps } from '../task/props.js';
import { RUNNER_VOLUMES, toolsContainer } from '../task/runner.js';
import { SecretFiles } from '../task/secret-files.js';
import { hasShellLine, healthProbe, serviceContainer } from '../task/sidecars.js';
import { keptMounts, keptVolumes } from '../task/volumes.js';

/** Time for a database to write out what it holds. */
const GRACE_SECONDS = 30;

/** A service that tasks share, and the policies that join it to those that name it and to no others. */
export class ServiceDeployment extends Construct {
  constructor(scope: Construct, id: string, installation: Installation, caller: Caller, service: SharedService) {
    super(scope, id);
    const { keys } = installation;
    const { holds } = FOLDERS.shared;
    const name = sharedServiceName(service.name);
    const own = { [keys.service]: service.name };
    const users = { [keys.uses + service.name]: 'true' };
    const named = (content: Content, objectName = name): k8s.ObjectMeta =>
      metadata(installation, { name: objectName, namespace: caller.namespace, labels: own, content });

    const [egress, ingress] = [
      named(holds.servicePolicy, serviceUsersPolicyName(service.name)),
      named(holds.servicePolicy),
    ];
    const ports = service.ports.map((port) => ({ name: `tcp-${port}`, port }));
    addServiceWithPolicies(this, { egress, ingress, service: named(holds.serviceAddress) }, { own, users }, ports);

    const task = taskOf(service);
    const run = { caller, id: service.name, file: caller.file, definition: '', volumeScope: '', tasks: [task] };
    const template = (): k8s.PodTemplateSpec => podTemplate(service, { installation, run, task });
    addDeployment(this, named(holds.service), own, template, service.pool);
  }
}

function podTemplate(service: SharedService, props: TaskProps): k8s.PodTemplateSpec {
  const { installation, run, task } = props;
  const { keys } = installation;
  const base = { naming: installation, caller: run.caller, pool: service.pool };
  const secrets = new SecretFiles(props);
  // A new disk has `lost+found` at its top, and databases refuse a folder that is not empty.
  const data = keptMounts(task).map((mount) => ({ ...mount, subPath: 'data' }));
  const container = serviceContainer(service, props, [...data, ...secrets.mountsFor(service)]);
  const withTools = secrets.containers.length > 0 || hasShellLine(service);
  return {
    // With any value in the network label, the ingress policy no longer lets the namespace's other pods in.
    metadata: podMetadata(base, { [keys.service]: service.name, [keys.network]: 'service', ...networkLabels(props) }),
    spec: {
      ...podSpecBase(base),
      ...networkFields(props),
      terminationGracePeriodSeconds: GRACE_SECONDS,
      securityContext: podSecurity(props),
      initContainers: ifAny([...gate(props), ...(withTools ? [toolsContainer(props)] : []), ...secrets.containers]),
      containers: [{ ...container, readinessProbe: healthProbe(service, 3) }],
      volumes: ifAny([...keptVolumes(task), ...secrets.volumes, ...(withTools ? RUNNER_VOLUMES : [])]),
    },
  };
}
