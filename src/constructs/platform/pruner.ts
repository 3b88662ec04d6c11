import { Construct } from 'constructs';
import { settingsOf } from '../../config/pass-settings.js';
import { POD_FILES } from '../../core/pruner-settings.js';
import type { Installation } from '../../config/model.js';
import { managedLabels } from '../../core/labels.js';
import { bundledFile } from '../../core/scripts.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { nodePlacement, podMetadata, pullSecrets } from '../pod/base.js';
import { helperSecurity } from '../pod/security.js';
import { requirements } from '../values.js';

const RESOURCES = { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '512Mi' } };
const PASS_SECONDS = 15 * 60;

/** Its CronJob, and a policy that lets nothing in. */
export class Pruner extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    const { names, keys, pruner } = installation;
    const matchLabels = { [keys.component]: 'pruner' };
    const labels = { ...matchLabels, ...managedLabels(keys) };
    const named = metadata(installation, { name: names.pruner, namespace: names.systemNamespace });

    // Egress stays open, as no policy can name the API server on every cluster.
    addObject(this, 'policy', k8s.KubeNetworkPolicy, {
      metadata: named,
      spec: { podSelector: { matchLabels }, policyTypes: ['Ingress'] },
    });

    addObject(this, 'cronjob', k8s.KubeCronJob, {
      metadata: named,
      spec: {
        schedule: pruner.schedule,
        concurrencyPolicy: 'Forbid',
        successfulJobsHistoryLimit: 3,
        failedJobsHistoryLimit: 3,
        jobTemplate: {
          metadata: { labels },
          spec: {
            // The next pass is the retry. The deadline keeps one that hangs from holding up all later ones.
            backoffLimit: 0,
            activeDeadlineSeconds: PASS_SECONDS,
            template: {
              metadata: podMetadata({ naming: installation, pool: pruner.pool }, matchLabels),
              spec: podSpec(installation),
            },
          },
        },
      },
    });
  }
}

/** The program and its settings, in one ConfigMap so that a pod never has one without the other. */
export class PrunerProgram extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    const { names } = installation;
    const files = [POD_FILES.program, ...(kubeconfigOf(installation) ? [POD_FILES.yamlParser] : [])];
    addObject(this, 'files', k8s.KubeConfigMap, {
      metadata: metadata(installation, { name: names.pruner, namespace: names.systemNamespace }),
      data: {
        [POD_FILES.settings]: `${JSON.stringify(settingsOf(installation), null, 2)}\n`,
        ...Object.fromEntries(files.map((name) => [name, bundledFile(name)])),
      },
    });
  }
}

function podSpec(installation: Installation): k8s.PodSpec {
  const { names, images, pruner } = installation;
  const volumes: k8s.Volume[] = [{ name: 'program', configMap: { name: names.pruner } }];
  const volumeMounts: k8s.VolumeMount[] = [{ name: 'program', mountPath: POD_FILES.folder, readOnly: true }];
  const kubeconfig = kubeconfigOf(installation);
  if (kubeconfig) {
    // Optional, so that without it the pod still starts, says what is missing and clears the marks.
    const items = [{ key: kubeconfig.key, path: POD_FILES.argocdKubeconfig }];
    volumes.push({ name: 'argocd', secret: { secretName: kubeconfig.secret, items, optional: true } });
    volumeMounts.push({ name: 'argocd', mountPath: POD_FILES.argocdFolder, readOnly: true });
  }
  return {
    restartPolicy: 'Never',
    serviceAccountName: names.pruner,
    automountServiceAccountToken: true,
    enableServiceLinks: false,
    imagePullSecrets: pullSecrets(pruner.imagePullSecrets),
    ...nodePlacement(pruner.pool),
    containers: [
      {
        name: 'pruner',
        image: images.node,
        command: ['node', `${POD_FILES.folder}/${POD_FILES.program}`],
        resources: requirements(RESOURCES),
        securityContext: helperSecurity(installation),
        terminationMessagePolicy: 'FallbackToLogsOnError',
        volumeMounts,
      },
    ],
    volumes,
  };
}

function kubeconfigOf({ argocd, pruner }: Installation): Installation['pruner']['argocdKubeconfig'] {
  return argocd.inCluster ? undefined : pruner.argocdKubeconfig;
}
