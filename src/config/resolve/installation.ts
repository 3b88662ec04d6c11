import { ArgoNames, IN_CLUSTER } from '../../core/argocd-names.js';
import { labelKeys } from '../../core/labels.js';
import { isCallerNamespace, ObjectNames } from '../../core/names.js';
import type { ArgoSettings, Installation, Naming, Pool } from '../model.js';
import type { Place } from '../place.js';
import type { InstallationInput, namingFields } from '../../core/schema/installation.js';
import { suggest } from '../../core/suggest.js';
import { finalImage } from './ceilings.js';
import { resolveCluster } from './cluster.js';
import { refuseReservedKeys } from './metadata.js';
import { resolvePodPatch } from './pod-patch.js';
import { checkProviderVariables } from './process.js';

const IMAGES = {
  node: 'docker.io/library/node:22.21.1-alpine',
  busybox: 'docker.io/library/busybox:1.37.0-musl',
  squid: 'docker.io/ubuntu/squid:6.6-24.04_beta',
  git: 'docker.io/alpine/git:v2.49.1',
  rclone: 'docker.io/rclone/rclone:1.71.2',
};

type NamingInput = Pick<InstallationInput, keyof typeof namingFields>;

export function resolveNaming(input: NamingInput, place: Place): Naming {
  const { name = 'paddock', labelDomain = `${name}.dev`, namespacePrefix = `${name}-` } = input;
  const reserved = 'namespaces that start with kube- are reserved for Kubernetes; choose another';
  if (`${name}-`.startsWith('kube-')) place.at('name').report(reserved);
  if (input.namespacePrefix?.startsWith('kube-')) place.at('namespacePrefix').report(reserved);
  if (/(^|\.)(kubernetes\.io|k8s\.io|argoproj\.io)$/.test(labelDomain)) {
    place.at('labelDomain').report(`${labelDomain} is reserved; use a domain of your own`);
  }
  if (input.policyForm === 'hammerkit' && input.ipFamilies) {
    place
      .at('ipFamilies')
      .report('has no effect under policyForm: hammerkit, which always writes both; remove one of the two');
  }
  const naming = {
    name,
    labelDomain,
    namespacePrefix,
    names: new ObjectNames(name),
    keys: labelKeys(labelDomain),
    cluster: resolveCluster(input),
    statesFamilies: input.ipFamilies !== undefined || input.platform !== undefined,
  };
  refuseReservedKeys(input.workloadIdentity ?? {}, naming, (...path) => place.at('workloadIdentity', ...path));
  return naming;
}

export function resolveInstallation(input: Partial<InstallationInput>, place: Place): Installation {
  const naming = resolveNaming(input, place);
  const { pruner = {}, imageRewrites = {}, upstreamProxy } = input;
  const pools = new Map<string, Pool>();
  for (const [name, { podPatch, ...pool }] of Object.entries(input.pools ?? {})) {
    refuseReservedKeys(pool, naming, (...path) => place.at('pools', name, ...path));
    pools.set(name, { ...pool, podPatch: podPatch && resolvePodPatch(podPatch, place.at('pools', name, 'podPatch')) });
  }
  if (pruner.pool !== undefined && !pools.has(pruner.pool)) {
    place
      .at('pruner', 'pool')
      .report(`no pool is named ${pruner.pool}; ${suggest(pruner.pool, pools.keys(), 'add it under pools')}`);
  }
  for (const [name, provider] of Object.entries(input.providers ?? {}))
    checkProviderVariables(provider, place.at('providers', name));
  const helperImage = (helper: keyof typeof IMAGES): string =>
    finalImage(input.images?.[helper] ?? IMAGES[helper], imageRewrites, place.at('imageRewrites'));

  const argocd = resolveArgo(input.argocd, naming, place.at('argocd'));
  if (!argocd.inCluster && !pruner.argocdKubeconfig) {
    place
      .at('argocd', 'destination')
      .warn('the pruner cannot see Argo CD from there, so it will delete nothing; set pruner.argocdKubeconfig');
  }

  return {
    ...naming,
    argocd,
    enforced: input.networkPolicy !== 'unenforced',
    pools,
    images: {
      node: helperImage('node'),
      busybox: helperImage('busybox'),
      squid: helperImage('squid'),
      git: helperImage('git'),
      rclone: helperImage('rclone'),
    },
    providers: new Map(
      Object.entries(input.providers ?? {}).map(([name, provider]) => [
        name,
        { ...provider, image: finalImage(provider.image, imageRewrites, place.at('providers', name, 'image')) },
      ]),
    ),
    imageRewrites,
    upstreamProxy: upstreamProxy && { ...upstreamProxy.url, noProxy: upstreamProxy.noProxy?.flat() ?? [] },
    pruner: {
      schedule: pruner.schedule ?? '*/5 * * * *',
      grace: pruner.grace ?? 600,
      maxDeletes: pruner.maxDeletes ?? 500,
      dryRun: pruner.dryRun ?? false,
      imagePullSecrets: [...new Set(pruner.imagePullSecrets)],
      pool: pruner.pool === undefined ? undefined : pools.get(pruner.pool),
      argocdKubeconfig: pruner.argocdKubeconfig,
    },
  };
}

function resolveArgo(input: Partial<InstallationInput['argocd']> = {}, naming: Naming, place: Place): ArgoSettings {
  const {
    repoURL = '',
    revision = 'main',
    path = 'dist',
    namespace = 'argocd',
    namePrefix = `${naming.name}-`,
  } = input;
  if (namespace === naming.names.systemNamespace || isCallerNamespace(naming.namespacePrefix, namespace)) {
    place.at('namespace').report(`${namespace} is reserved for Paddock's own use; change name or namespacePrefix`);
  }
  const { name, server = IN_CLUSTER.server } = input.destination ?? {};
  const destination = name === undefined ? { server } : { name };
  const inCluster = name === undefined ? server === IN_CLUSTER.server : name === IN_CLUSTER.name;
  return { repoURL, revision, path, namespace, namePrefix, names: new ArgoNames(namePrefix), destination, inCluster };
}
