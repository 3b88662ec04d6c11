// The program of the pruner's CronJob. scripts/build.mjs bundles it, and synth puts the bundle into a ConfigMap.
import { readFileSync } from 'node:fs';
import { type PassSettings, POD_FILES } from '../core/pruner-settings.js';
import { FailureError, messageOf, NoAnswerError } from '../core/errors.js';
import { Client } from '../kube/client.js';
import { mountedKubeconfig, podEndpoint } from '../kube/in-cluster.js';
import { EXIT, type ExitCode } from './exit-codes.js';
import { printError } from './print.js';
import { prunePass } from './prune-pass.js';

async function main(): Promise<ExitCode> {
  const settings = JSON.parse(readFileSync(`${__dirname}/${POD_FILES.settings}`, 'utf8')) as PassSettings;
  const endpoint = podEndpoint();
  if (!endpoint) throw new FailureError("this pod has no ServiceAccount's token; outside a pod, run paddock prune");
  const cluster = Client.of(endpoint);
  return prunePass({ cluster, argocd: await argocdOf(settings, cluster), settings }, 'text');
}

/** An error is not thrown, because a pass without Argo CD still has to clear the marks. */
async function argocdOf(settings: PassSettings, cluster: Client): Promise<Client | Error> {
  if (settings.argocdInCluster) return cluster;
  if (!settings.hasArgocdKubeconfig) {
    return new Error('Argo CD is in another cluster; set pruner.argocdKubeconfig in paddock.yaml');
  }
  try {
    return Client.of(await mountedKubeconfig(`${POD_FILES.argocdFolder}/${POD_FILES.argocdKubeconfig}`));
  } catch (error) {
    return new Error(messageOf(error));
  }
}

main().then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    printError(messageOf(error));
    process.exitCode = error instanceof NoAnswerError ? EXIT.noAnswer : EXIT.finding;
  },
);
