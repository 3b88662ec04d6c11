import { Construct } from 'constructs';
import { syncAnnotations } from '../../argocd/sync.js';
import { type Content, FOLDERS } from '../../catalog/folders.js';
import { PROXY_RESOURCES } from '../../config/helpers.js';
import type { Caller, Installation, TextMap } from '../../config/model.js';
import { helperResources } from '../../config/resolve/resources.js';
import { DEFAULT_POOL } from '../../config/resolve/settings.js';
import { PROXY_CONTAINER, PROXY_PORT } from '../../core/containers.js';
import { digest, proxyName } from '../../core/names.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { podMetadata, podSpecBase } from '../pod/base.js';
import { gateContainer } from '../pod/gate.js';
import { poolPatch } from '../pod/patch.js';
import { helperSecurity } from '../pod/security.js';
import { tcpPort } from '../ports.js';
import { requirements } from '../quantities.js';
import { squidConfiguration } from './squid.js';

export interface EgressProxyProps {
  readonly installation: Installation;
  readonly caller: Caller;
  readonly allow: readonly string[];
}

/** The Squid of one allow list, and the policies that join it to that list's pods and to no others. */
export class EgressProxy extends Construct {
  constructor(scope: Construct, id: string, { installation, caller, allow }: EgressProxyProps) {
    super(scope, id);
    const { keys } = installation;
    const { holds } = FOLDERS.shared;
    const name = proxyName(allow);
    const proxies = { matchLabels: { [keys.network]: 'proxy', [keys.proxy]: name } };
    const clients = { matchLabels: { [keys.network]: 'limited', [keys.proxy]: name } };
    const ports = [tcpPort(PROXY_PORT)];
    const configuration = squidConfiguration(allow, caller, installation.upstreamProxy);
    const pod = { naming: installation, caller, pool: installation.pools.get(DEFAULT_POOL) };
    const named = (content: Content, objectName: string, annotations?: TextMap): k8s.ObjectMeta =>
      metadata(installation, {
        name: objectName,
        namespace: caller.namespace,
        labels: { [keys.proxy]: name },
        annotations: { ...annotations, ...syncAnnotations(content) },
      });

    addObject(this, 'clients', k8s.KubeNetworkPolicy, {
      metadata: named(holds.proxyPolicy, `${name}-clients`),
      spec: { podSelector: clients, policyTypes: ['Egress'], egress: [{ to: [{ podSelector: proxies }], ports }] },
    });

    addObject(this, 'ingress', k8s.KubeNetworkPolicy, {
      metadata: named(holds.proxyPolicy, name),
      spec: { podSelector: proxies, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector: clients }], ports }] },
    });

    addObject(this, 'service', k8s.KubeService, {
      metadata: named(holds.proxyService, name),
      spec: { selector: proxies.matchLabels, ports: [{ port: PROXY_PORT }] },
    });

    addObject(this, 'configuration', k8s.KubeConfigMap, {
      metadata: named(holds.proxyConfiguration, name, { [keys.allow]: allow.join(',') }),
      data: { 'squid.conf': configuration },
    });

    addObject(
      this,
      'deployment',
      k8s.KubeDeployment,
      {
        metadata: named(holds.proxy, name),
        spec: {
          replicas: 1,
          // A rolling update would need room in the quota for a second pod.
          strategy: { type: 'Recreate' },
          selector: proxies,
          template: {
            metadata: podMetadata(pod, proxies.matchLabels, { [keys.configDigest]: digest([configuration], 16) }),
            spec: {
              ...podSpecBase(pod),
              initContainers: [gateContainer({ installation, caller, limited: false })],
              containers: [
                {
                  name: PROXY_CONTAINER,
                  image: installation.images.squid,
                  command: ['squid', '-N', '-d', '1', '-f', '/etc/paddock/squid.conf'],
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
          },
        },
      },
      poolPatch(pod.pool, 'spec', 'template'),
    );
  }
}
