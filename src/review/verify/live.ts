// The guarantees, proved from a cluster's own objects. Only git can name an exception, since anyone who may edit an
// object there may edit its annotations too.
import { FOLDERS } from '../../core/folders.js';
import type { TypeMeta } from '../../core/kinds.js';
import { InputError } from '../../core/errors.js';
import { at, listAt, textAt } from '../../core/fields.js';
import { groupBy } from '../../core/collections.js';
import { isCallerNamespace } from '../../core/names.js';
import { unique } from '../collections.js';
import { annotationOf, type Manifest, manifestOf, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, type Output, readCallers } from '../../manifests/output.js';
import { platformOf } from '../../manifests/recorded.js';
import { isUnmodelledPolicy } from '../network/unmodelled.js';
import { argoOf } from './argocd.js';
import { unmodelledFlaw } from './delivery.js';
import { type Breach, breachAt, type Finding } from './findings.js';
import { verifyLiveRights } from './live-rights.js';
import { verifyNetwork } from './network.js';
import { verifyPodSecurity } from './pod-security.js';
import { Fleet } from './scope.js';
import { verify } from './verify.js';

/** What the output breaks, and what the cluster does. */
export function verifyLive(output: Output, objects: readonly TypeMeta[]): Finding[] {
  const { installation } = output;
  const manifests = objects.map(liveManifest);
  const namespaces = new Map(ofType(manifests, TYPES.namespace).map((each) => [each.name, each]));
  const system = namespaces.get(installation.names.systemNamespace);
  if (!system) {
    const problem = `the cluster has no namespace ${installation.names.systemNamespace}`;
    throw InputError.at('', `${problem}; name the right one with --context, or see paddock status`);
  }

  const declared = new Map(readCallers(output).map((caller) => [caller.namespace, caller]));
  const [argo, platform] = [argoOf(output), platformOf(output)];
  const byNamespace = groupBy(manifests, ({ namespace }) => namespace ?? '');
  // A caller that has left git keeps its namespace, and perhaps its pods, until it is purged.
  const callers = [...namespaces.values()]
    .filter(({ name }) => declared.has(name) || isCallerNamespace(argo?.callerPrefix ?? '', name))
    .map((namespaceObject): CallerOutput => {
      const { name: namespace } = namespaceObject;
      const name = declared.get(namespace)?.name ?? annotationOf(namespaceObject, installation.keys.callerName);
      return {
        name: name ?? namespace,
        namespace,
        namespaceObject,
        files: [],
        manifests: byNamespace.get(namespace) ?? [],
      };
    });
  const fleet = new Fleet(callers, new Set(callers.map(({ namespace }) => namespace)));
  const inGit = [...declared.values()];

  return [
    ...verify(output, inGit),
    ...inGit.filter(({ namespace }) => !namespaces.has(namespace)).map(notOnCluster),
    ...verifyPodSecurity(system, system.place),
    ...unmodelled(byNamespace.get('') ?? []),
    ...verifyLiveRights(manifests, { output, callers: inGit, fleet, argocdNamespace: argo?.namespace }),
    ...callers.flatMap((caller) => {
      const folder = `the namespace ${caller.namespace} on the cluster`;
      return [
        ...verifyPodSecurity(caller.namespaceObject, folder),
        ...verifyNetwork({ installation, platform, caller, fleet, folder, inGit: declared.get(caller.namespace) }),
        ...unmodelled(caller.manifests),
      ].map((finding) => ({ ...finding, caller: caller.name }));
    }),
  ];
}

function liveManifest(body: TypeMeta): Manifest {
  const metadata = at(body, 'metadata');
  const [namespace, name] = [textAt(metadata, 'namespace'), textAt(metadata, 'name')];
  const managers = listAt(metadata, 'managedFields')
    .filter((entry) => at(entry, 'subresource') === undefined)
    .flatMap((entry) => textAt(entry, 'manager') ?? []);
  const writers = unique(managers).join(' and ') || 'no recorded manager';
  const place = `${body.kind} ${namespace ? `${namespace}/` : ''}${name} on the cluster, written by ${writers}`;
  // On a cluster every policy isolates, as those of a caller's own folder do in git.
  const file = { path: `${FOLDERS.callers.name}/${namespace}/`, place, regular: true, bytes: Buffer.alloc(0) };
  return manifestOf(body, body, file, place);
}

function notOnCluster({ name, namespace }: CallerOutput): Breach {
  return { guarantee: 'delivery', witness: 'its namespace is not on the cluster', place: namespace, caller: name };
}

function unmodelled(manifests: readonly Manifest[]): Breach[] {
  return manifests.filter(isUnmodelledPolicy).map((each) => breachAt('delivery', each, unmodelledFlaw(each)));
}
