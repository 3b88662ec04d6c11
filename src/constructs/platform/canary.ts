import { Construct } from 'constructs';
import { GATE_RESOURCES } from '../../config/shared.js';
import type { Installation } from '../../config/model.js';
import { CANARY_PORT } from '../../core/containers.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { nodePlacement, podMetadata, pullSecrets } from '../pod/base.js';
import { helperSecurity } from '../pod/security.js';
import { requirements, tcpPort } from '../values.js';

/**
 * The gates of older Jobs, which cannot be changed, try this port through the Service `first-service`. If nothing
 * answered, a Job that still waits would conclude that its NetworkPolicy is enforced, and start too early.
 */
const OLD_GATE_PORT = 8080;

/** A listener that serves nothing. An open pod's gate knows that its policy is in force once this stops answering. */
export class Canary extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    const { names, keys } = installation;
    const { pool, imagePullSecrets } = installation.pruner;
    const matchLabels = { [keys.component]: 'canary' };
    // For the same reason, today's gates must not find a pod of the first release while it is being replaced.
    const labels = { ...matchLabels, 'app.kubernetes.io/name': names.canaryService };
    const namespace = names.systemNamespace;
    const named = metadata(installation, { name: names.canary, namespace });

    const listener = (name: string, port: number): k8s.Container => ({
      name,
      image: installation.images.busybox,
      command: ['httpd', '-f', '-p', String(port), '-h', '/empty'],
      readinessProbe: { tcpSocket: { port: k8s.IntOrString.fromNumber(port) }, periodSeconds: 5 },
      resources: requirements(GATE_RESOURCES),
      securityContext: helperSecurity(installation),
      volumeMounts: [{ name: 'empty', mountPath: '/empty', readOnly: true }],
    });

    // Open to all on purpose: a refusal must come from the policy of the pod that asks, not from this one.
    addObject(this, 'policy', k8s.KubeNetworkPolicy, {
      metadata: named,
      spec: {
        podSelector: { matchLabels },
        policyTypes: ['Ingress', 'Egress'],
        ingress: [{ ports: [tcpPort(OLD_GATE_PORT), tcpPort(CANARY_PORT)] }],
      },
    });

    addObject(this, 'service', k8s.KubeService, {
      metadata: metadata(installation, { name: names.canaryService, namespace }),
      spec: { clusterIp: 'None', selector: labels, ports: [{ port: CANARY_PORT }] },
    });

    addObject(this, 'first-service', k8s.KubeService, {
      metadata: named,
      spec: { clusterIp: 'None', selector: matchLabels, ports: [{ port: OLD_GATE_PORT }] },
    });

    addObject(this, 'deployment', k8s.KubeDeployment, {
      metadata: named,
      spec: {
        // DNS names a dead pod for some seconds more; the other one then still answers an unfenced gate.
        replicas: 2,
        selector: { matchLabels },
        template: {
          metadata: podMetadata({ naming: installation, pool }, labels),
          spec: {
            automountServiceAccountToken: false,
            enableServiceLinks: false,
            imagePullSecrets: pullSecrets(imagePullSecrets),
            ...nodePlacement(pool),
            topologySpreadConstraints: [
              {
                maxSkew: 1,
                topologyKey: 'kubernetes.io/hostname',
                whenUnsatisfiable: 'ScheduleAnyway',
                labelSelector: { matchLabels },
              },
            ],
            containers: [listener('canary', OLD_GATE_PORT), listener('gate-canary', CANARY_PORT)],
            volumes: [{ name: 'empty', emptyDir: {} }],
          },
        },
      },
    });
  }
}
