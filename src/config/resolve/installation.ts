import { ArgoNames, IN_CLUSTER } from '../../core/argocd-names.js';
import { labelKeys } from '../../core/labels.js';
import { isHashedNamespace, ObjectNames } from '../../core/names.js';
import {
  alertsSchema,
  argocdSchema,
  imagesSchema,
  namingSchema,
  prunerSchema,
  type HelperImages,
  type InstallationInput,
} from '../../core/schema/installation.js';
import { withDefaults } from '../../core/schema/keys.js';
import { suggest } from '../../core/suggest.js';
import type { ArgoSettings, Installation, Naming, Pool } from '../model.js';
import type { Place } from '../place.js';
import { finalImage } from './ceilings.js';
import { resolveCluster } from './cluster.js';
import { refuseReservedKeys } from './metadata.js';
import { resolvePodPatch } from './pod-patch.js';
import { checkProviderVariables } from './process.js';

type NamingInput = Pick<InstallationInput, keyof typeof namingSchema.shape>;

export function resolveNaming(input: NamingInput, place: Place): Naming {
  const { name, labelDomain = `${name}.dev`, namespacePrefix = `${name}-` } = withDefaults(namingSchema, input);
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
  const { imageRewrites = {}, upstreamProxy } = input;
  const pruner = withDefaults(prunerSchema, input.pruner);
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
  const images = Object.entries(withDefaults(imagesSchema, input.images)).map(([helper, image]) => [
    helper,
    finalImage(image, imageRewrites, place.at('imageRewrites')),
  ]);

  refuseReservedKeys(input.alerts ?? {}, naming, (...path) => place.at('alerts', ...path));

  const argocd = resolveArgo(input.argocd, naming, place.at('argocd'));
  if (!argocd.inCluster && !pruner.argocdKubeconfig) {
    place
      .at('argocd', 'destination')
      .warn('the pruner cannot see Argo CD from that cluster, so it will delete nothing; set pruner.argocdKubeconfig');
  }

  return {
    ...naming,
    argocd,
    enforced: input.networkPolicy !== 'unenforced',
    admission: input.admission ?? true,
    alerts: input.alerts && withDefaults(alertsSchema, input.alerts),
    pools,
    images: Object.fromEntries(images) as HelperImages,
    providers: new Map(
      Object.entries(input.providers ?? {}).map(([name, provider]) => [
        name,
        { ...provider, image: finalImage(provider.image, imageRewrites, place.at('providers', name, 'image')) },
      ]),
    ),
    imageRewrites,
    upstreamProxy: upstreamProxy && { ...upstreamProxy.url, noProxy: upstreamProxy.noProxy?.flat() ?? [] },
    pruner: {
      ...pruner,
      imagePullSecrets: [...new Set(pruner.imagePullSecrets)],
      pool: pruner.pool === undefined ? undefined : pools.get(pruner.pool),
    },
  };
}

function resolveArgo(input: Partial<InstallationInput['argocd']> = {}, naming: Naming, place: Place): ArgoSettings {
  const { repoURL = '', revision, path, namespace, namePrefix = `${naming.name}-` } = withDefaults(argocdSchema, input);
  if (namespace === naming.names.systemNamespace || isHashedNamespace(naming.namespacePrefix, namespace)) {
    place.at('namespace').report(`${namespace} is reserved for Paddock's own use; change name or namespacePrefix`);
  }
  const { name, server = IN_CLUSTER.server } = input.destination ?? {};
  const destination = name === undefined ? { server } : { name };
  const inCluster = name === undefined ? server === IN_CLUSTER.server : name === IN_CLUSTER.name;
  return { repoURL, revision, path, namespace, namePrefix, names: new ArgoNames(namePrefix), destination, inCluster };
}
