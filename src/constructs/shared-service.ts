import { Construct } from 'constructs';
import { syncAnnotations } from '../argocd/sync.js';
import { type Content, FOLDERS } from '../catalog/folders.js';
import type { Caller, Installation, SharedService } from '../config/model.js';
import { taskOf } from '../config/shared.js';
import { ifAny } from '../core/if-any.js';
import { serviceUsersPolicyName, sharedServiceName } from '../core/names.js';
import { k8s } from './k8s.js';
import { metadata } from './metadata.js';
import { addObject } from './object.js';
import { podMetadata, podSpecBase } from './pod/base.js';
import { poolPatch } from './pod/patch.js';
import { tcpPort } from './ports.js';
import { networkLabels } from './run/placement.js';
import { gate, networkFields, podSecurity } from './run/pod-fields.js';
import type { TaskProps } from './run/props.js';
import { RUNNER_VOLUMES, toolsContainer } from './run/runner.js';
import { SecretFiles } from './run/secret-files.js';
import { healthProbe, serviceContainer } from './run/services.js';
import { keptMounts, keptVolumes } from './run/volumes.js';

/** Time for a database to write out what it holds. */
const GRACE_SECONDS = 30;

/** A service that tasks share, and the policies that join it to those that name it and to no others. */
export class ServiceDeployment extends Construct {
  constructor(scope: Construct, id: string, installation: Installation, caller: Caller, service: SharedService) {
    super(scope, id);
    const { keys } = installation;
    const { holds } = FOLDERS.shared;
    const name = sharedServiceName(service.name);
    const own = { matchLabels: { [keys.service]: service.name } };
    const users = { matchLabels: { [keys.uses + service.name]: 'true' } };
    const ports = service.ports.map(tcpPort);
    const named = (content: Content, objectName: string): k8s.ObjectMeta =>
      metadata(installation, {
        name: objectName,
        namespace: caller.namespace,
        labels: own.matchLabels,
        annotations: syncAnnotations(content),
      });

    addObject(this, 'users', k8s.KubeNetworkPolicy, {
      metadata: named(holds.servicePolicy, serviceUsersPolicyName(service.name)),
      spec: { podSelector: users, policyTypes: ['Egress'], egress: [{ to: [{ podSelector: own }], ports }] },
    });

    addObject(this, 'ingress', k8s.KubeNetworkPolicy, {
      metadata: named(holds.servicePolicy, name),
      spec: { podSelector: own, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector: users }], ports }] },
    });

    addObject(this, 'service', k8s.KubeService, {
      metadata: named(holds.serviceAddress, name),
      spec: { selector: own.matchLabels, ports: service.ports.map((port) => ({ name: `tcp-${port}`, port })) },
    });

    const task = taskOf(service);
    const run = {
      caller,
      id: service.name,
      file: caller.file,
      definition: '',
      volumeScope: service.name,
      tasks: [task],
    };
    addObject(
      this,
      'deployment',
      k8s.KubeDeployment,
      {
        metadata: named(holds.service, name),
        spec: {
          replicas: 1,
          // Two pods must not write to one claim, and the quota has no room for a second.
          strategy: { type: 'Recreate' },
          selector: own,
          template: podTemplate(service, { installation, run, task }),
        },
      },
      poolPatch(service.pool, 'spec', 'template'),
    );
  }
}

function podTemplate(service: SharedService, props: TaskProps): k8s.PodTemplateSpec {
  const { installation, run, task } = props;
  const { keys } = installation;
  const base = { naming: installation, caller: run.caller, pool: service.pool };
  const secrets = new SecretFiles(props);
  const container = serviceContainer(service, props, [...keptMounts(task), ...secrets.mountsFor(service)]);
  const withTools = secrets.containers.length > 0;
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
