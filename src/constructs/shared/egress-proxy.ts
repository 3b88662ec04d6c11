import { Construct } from 'constructs';
import { type Content, FOLDERS } from '../../core/folders.js';
import { PROXY_RESOURCES } from '../../config/shared.js';
import type { Caller, Installation } from '../../config/model.js';
import { helperResources } from '../../config/resolve/resources.js';
import { DEFAULT_POOL } from '../../core/schema/caller-settings.js';
import { PROXY_COMMAND, PROXY_CONTAINER, PROXY_PORT } from '../../core/containers.js';
import { digest, proxyName } from '../../core/names.js';
import type { TextMap } from '../../core/text.js';
import { addServiceWithPolicies, addDeployment } from './backend.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { podMetadata, podSpecBase } from '../pod/base.js';
import { gateContainer } from '../pod/gate.js';
import { helperSecurity } from '../pod/security.js';
import { requirements } from '../values.js';
import { squidConfiguration } from './squid.js';

export interface EgressProxyProps {
  readonly installation: Installation;
  readonly caller: Caller;
  readonly allow: readonly string[];
  /** What `deniedAddresses` gives for the caller. */
  readonly denied: string;
}

/** The Squid of one allow list, and the policies that join it to that list's pods and to no others. */
export class EgressProxy extends Construct {
  constructor(scope: Construct, id: string, { installation, caller, allow, denied }: EgressProxyProps) {
    super(scope, id);
    const { keys } = installation;
    const { holds } = FOLDERS.shared;
    const name = proxyName(allow);
    const own = { [keys.network]: 'proxy', [keys.proxy]: name };
    const users = { [keys.network]: 'limited', [keys.proxy]: name };
    const configuration = squidConfiguration(allow, denied, installation.upstreamProxy);
    const pod = { naming: installation, caller, pool: installation.pools.get(DEFAULT_POOL) };
    const named = (content: Content, objectName: string, annotations?: TextMap): k8s.ObjectMeta =>
      metadata(installation, {
        name: objectName,
        namespace: caller.namespace,
        labels: { [keys.proxy]: name },
        content,
        annotations,
      });

    const [egress, ingress] = [named(holds.proxyPolicy, `${name}-clients`), named(holds.proxyPolicy, name)];
    addServiceWithPolicies(this, { egress, ingress, service: named(holds.proxyService, name) }, { own, users }, [
      { port: PROXY_PORT },
    ]);

    addObject(this, 'configuration', k8s.KubeConfigMap, {
      metadata: named(holds.proxyConfiguration, name, { [keys.allow]: allow.join(',') }),
      data: { 'squid.conf': configuration },
    });

    const template = (): k8s.PodTemplateSpec => ({
      metadata: podMetadata(pod, own, { [keys.configDigest]: digest([configuration], 16) }),
      spec: {
        ...podSpecBase(pod),
        initContainers: [gateContainer({ installation, caller, limited: false })],
        containers: [
          {
            name: PROXY_CONTAINER,
            image: installation.images.squid,
            command: PROXY_COMMAND,
            ports: [{ containerPort: PROXY_PORT }],
            startupProbe: {
              tcpSocket: { port: k8s.IntOrString.fromNumber(PROXY_PORT) },
              periodSeconds: 1,
              failureThreshold: 120,
            },
            resources: requirements(helperResources(PROXY_RESOURCES, caller.defaultResources)),
            securityContext: helperSecurity(installation),
            volumeMounts: [{ name: 'configuration', mountPath: '/etc/paddock', readOnly: true }],
          },
        ],
        volumes: [{ name: 'configuration', configMap: { name } }],
      },
    });
    addDeployment(this, named(holds.proxy, name), own, template, pod.pool);
  }
}
