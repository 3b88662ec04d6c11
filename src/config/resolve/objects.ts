// A caller's own objects, once its layers are merged.
import * as z from 'zod';
import { isFields, type Fields, textOf } from '../../core/fields.js';
import { groupOf, typeOf, type TypeMeta } from '../../core/kinds.js';
import { isClaimName } from '../../core/names.js';
import { EXPOSED_SERVICE_TYPES, isClusterWide, isDataless } from '../../core/object-kinds.js';
import { millisOf, parseQuantity } from '../../core/quantity.js';
import { labelKey, labelValue, objectName, patterned, textOrEmpty } from '../../core/schema/names.js';
import { mapOf, object, unlessEmpty } from '../../core/schema/shapes.js';
import { NEVER_DELETED, SYNC_OPTIONS } from '../../core/sync-options.js';
import { quote, sortedEntries } from '../../core/text.js';
import type { Caller, Naming, OwnObject } from '../model.js';
import { parse, valueAt } from '../parse.js';
import type { Place } from '../place.js';
import { pathsWhere, refuseReservedKeys, refuseUnwritable } from './metadata.js';

type Owner = Pick<Caller, 'name' | 'namespace' | 'allowedServiceTypes' | 'maxVolumeSize'>;

/** YAML would have made `1.1` of an unquoted `1.10`. */
const quoted = (schema: z.ZodType<string>): z.ZodType<string> =>
  z
    .unknown()
    .refine((value) => typeof value !== 'number' && typeof value !== 'boolean', 'must be text; put it in quotes')
    .pipe(schema);

const manifestSchema = z.looseObject({
  apiVersion: patterned(/^([a-z0-9][-a-z0-9.]*\/)?v\d+((alpha|beta)\d+)?$/, 300, 'a form such as example.com/v1'),
  kind: patterned(/^[A-Z][A-Za-z0-9]*$/, 63, 'a kind such as ConfigMap'),
  metadata: unlessEmpty(
    object({
      name: quoted(objectName).optional(),
      namespace: quoted(textOrEmpty).optional(),
      labels: unlessEmpty(mapOf(labelKey, quoted(labelValue))),
      annotations: unlessEmpty(mapOf(labelKey, quoted(textOrEmpty))),
    }),
  ),
});

const WORKLOAD = 'makes pods, which the review would not see; use services, a run or a schedule';

/** By `Kind.group`. */
const REFUSED: readonly (readonly [RegExp, string])[] = [
  [
    /^\w*(NetworkPolicy|EgressFirewall|SecurityGroupPolicy)\b/,
    'is part of the fence; use allowedEgress or allowedIngress',
  ],
  [
    /\.(cilium\.io|projectcalico\.org|antrea\.io|ovn\.org|policy\.networking\.k8s\.io|security\.istio\.io|policy\.linkerd\.io)$/,
    'steers traffic in a way that verify cannot prove; use allowedEgress or allowedIngress',
  ],
  [/\.(rbac\.authorization\.k8s\.io|authorization\.openshift\.io)$/, 'gives rights; use access'],
  [/^ResourceQuota$/, 'is part of the fence; use quota'],
  [/^LimitRange$/, 'is part of the fence; use defaultResources'],
  [/^ServiceAccount$/, 'is part of the fence; use accounts'],
  [/\.kueue\.x-k8s\.io$/, 'can make Kueue run a task twice; use queue'],
  [/^(Pod|ReplicationController|\w+\.(apps|batch)|(Rollout|\w*Workflow)\.argoproj\.io)$/, WORKLOAD],
  [/\.argoproj\.io$/, 'can make Argo CD create anything; write the objects themselves'],
  [/^Endpoints$|^EndpointSlice\./, "can lead traffic to another caller's pod; give the Service a selector"],
];

const PLACEHOLDER = /\$\{\{ *caller\.(\w*) *\}\}/g;
/** As `Kind/name`. The gate finds Services by the variables that the kubelet sets, so their names must not be imitated. */
const TAKEN = /\/proxy-.+-[0-9a-f]{10}$|^Service\/(service-|kubernetes$)|^ConfigMap\/kube-root-ca\.crt$/;

export function resolveObjects(
  objects: Record<string, Fields>,
  owner: Owner,
  naming: Naming,
  place: Place,
): OwnObject[] {
  const keys = new Map<string, string>();
  return sortedEntries(objects).flatMap(([key, written]) => {
    const here = place.at(key);
    const own = readObject(key, filledIn(written, owner, here) as Fields, owner, here);
    if (!own) return [];
    const refusal = kindRefusal(own);
    if (refusal) here.at('kind').report(`${own.kind} ${refusal}`);
    if (isTaken(own, naming))
      here.at('metadata', 'name').report(`${own.name} is a name that Paddock uses itself; choose another`);
    refuseReservedKeys(own, naming, (...path) => here.at('metadata', ...path));
    refuseUnwritable(own.body, here);
    checkBody(own, here);
    checkCeilings(own, owner, here);
    const identity = `${typeOf(own)} ${own.name}`;
    if (keys.has(identity)) here.report(`declares the ${identity}, and so does ${keys.get(identity)}; keep one`);
    keys.set(identity, key);
    return [own];
  });
}

function filledIn(value: unknown, owner: Owner, place: Place): unknown {
  const below = (each: unknown, key: string | number): unknown => filledIn(each, owner, place.at(key));
  if (Array.isArray(value)) return value.map(below);
  if (isFields(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, below(each, key)]));
  if (typeof value !== 'string') return value;
  return value.replace(PLACEHOLDER, (whole, field: string) => {
    if (field === 'name' || field === 'namespace') return owner[field];
    place.report(`${quote(whole)} is not known; write caller.name or caller.namespace`);
    return whole;
  });
}

function readObject(key: string, written: Fields, owner: Owner, place: Place): OwnObject | undefined {
  const manifest = parse(manifestSchema, written, place);
  if (!manifest) return undefined;
  const { apiVersion, kind, metadata = {}, ...body } = manifest;
  const { name = key, namespace = owner.namespace, labels = {}, annotations = {} } = metadata;
  if (namespace !== owner.namespace)
    place.at('metadata', 'namespace').report(`is not the namespace of ${owner.name}, where its objects go; remove it`);
  const { [SYNC_OPTIONS]: options, ...others } = annotations;
  // An ExternalSecret with a generator owns the only copy of what that has made, such as a database's password.
  const generates = pathsWhere((field) => field === 'generatorRef', body).length > 0;
  const isKept = options === NEVER_DELETED || !isDataless(manifest) || generates;
  if (options !== undefined && options !== NEVER_DELETED)
    place.at('metadata', 'annotations', SYNC_OPTIONS).report(`can only be ${NEVER_DELETED}; write that, or remove it`);
  return { key, apiVersion, kind, name, labels, annotations: others, body, isKept };
}

function kindRefusal(own: OwnObject): string | undefined {
  // Argo CD applies the `items` of any object in its place.
  if (own.kind === 'List' || 'items' in own.body) return 'holds several objects; give each an entry of its own';
  const [, refusal] = REFUSED.find(([pattern]) => pattern.test(typeOf(own))) ?? [];
  if (refusal) return refusal;
  if (isClusterWide(own) || isNamedClusterWide(own))
    return 'has no namespace, so it cannot belong to a caller; apply it outside Paddock';
  const containers = pathsWhere((key, value) => key === 'containers' && Array.isArray(value), own.body);
  return containers.length > 0 ? WORKLOAD : undefined;
}

/** By convention, as ClusterSecretStore and ClusterIssuer are. */
function isNamedClusterWide(type: TypeMeta): boolean {
  return groupOf(type) !== '' && /^Cluster[A-Z]/.test(type.kind);
}

function isTaken({ kind, name }: OwnObject, { names }: Naming): boolean {
  return Object.values(names).includes(name) || isClaimName(name) || TAKEN.test(`${kind}/${name}`);
}

function checkBody(own: OwnObject, place: Place): void {
  const { data, stringData, type } = own.body;
  if (typeOf(own) === 'ConfigMap') parse(unlessEmpty(z.record(z.string(), quoted(z.string()))), data, place.at('data'));
  if (typeOf(own) === 'Service' && valueAt(own.body, ['spec', 'externalIPs']) !== undefined)
    place.at('spec', 'externalIPs').report('would take these addresses over for every caller; remove it');
  if (typeOf(own) !== 'Secret') return;
  for (const [field, values] of Object.entries({ data, stringData })) {
    if (isFields(values) ? Object.keys(values).length > 0 : values)
      place.at(field).report('would put a secret into git; use an ExternalSecret or a SealedSecret, or providers');
  }
  if (type === 'kubernetes.io/service-account-token')
    place.at('type').report("would hold an account's token, which no pod gets; use accounts or providers");
}

function checkCeilings(own: OwnObject, { name, allowedServiceTypes, maxVolumeSize }: Owner, place: Place): void {
  const type = EXPOSED_SERVICE_TYPES.find((each) => each === valueAt(own.body, ['spec', 'type']));
  if (typeOf(own) === 'Service' && type && !allowedServiceTypes.includes(type)) {
    place
      .at('spec', 'type')
      .report(`can be reached from outside the cluster; use ClusterIP, or give ${name} allowedServiceTypes: [${type}]`);
  }
  const path = ['spec', 'resources', 'requests', 'storage'];
  const size = textOf(valueAt(own.body, path));
  if (typeOf(own) === 'PersistentVolumeClaim' && (parseQuantity(size)?.millis ?? 0n) > millisOf(maxVolumeSize))
    place.at(...path).report(`${size} is above maxVolumeSize, ${maxVolumeSize}; lower it, or raise maxVolumeSize`);
}
