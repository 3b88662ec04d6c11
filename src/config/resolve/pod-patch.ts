// A pool's podPatch. It is applied once, to the part of a pod's spec that is the pool's to set, and the result is merged
// into each pod. So it cannot reach what Paddock writes, and no run that comes later can make it fail.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyOperation } from 'fast-json-patch';
import * as z from 'zod';
import { isFields, type Fields } from '../../core/fields.js';
import { isClaimName } from '../../core/names.js';
import type { PatchOperation } from '../../core/schema/installation.js';
import { dnsLabel, objectName } from '../../core/schema/names.js';
import { valueAt } from '../parse.js';
import type { Place } from '../place.js';
import { pathsWhere, refuseUnwritable } from './metadata.js';

/** Keeps the patch's volumes apart from Paddock's, which it can then neither replace nor mount. */
const VOLUME_PREFIX = 'patch-';

const map = z.looseObject({});

const container = z
  .strictObject({
    env: z.array(z.looseObject({ name: z.string(), value: z.string().optional() })),
    imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
    volumeMounts: z.array(z.looseObject({ name: z.string(), mountPath: z.string() })),
  })
  .partial();

const securityContext = z
  .strictObject({
    appArmorProfile: map,
    seLinuxOptions: map,
    supplementalGroups: z.array(z.int()),
    sysctls: z.array(map),
  })
  .partial();

const patchable = z
  .strictObject({
    affinity: z.strictObject({ nodeAffinity: map, podAffinity: map, podAntiAffinity: map }).partial(),
    containers: z.strictObject({ '*': container }),
    hostAliases: z.array(map),
    hostUsers: z.boolean(),
    priorityClassName: objectName,
    schedulerName: objectName,
    securityContext,
    terminationGracePeriodSeconds: z.int().nonnegative(),
    tolerations: z.array(map),
    topologySpreadConstraints: z.array(map),
    volumes: z.array(z.looseObject({ name: z.string() })),
  })
  .partial();

type Spec = z.output<typeof patchable>;

/** So that a patch can add to each list and map, whether or not a given pod has it. */
const EMPTY: Spec = {
  affinity: {},
  containers: { '*': { env: [], volumeMounts: [] } },
  hostAliases: [],
  securityContext: { supplementalGroups: [], sysctls: [] },
  tolerations: [],
  topologySpreadConstraints: [],
  volumes: [],
};

const keysOf = ({ shape }: z.ZodObject): string => Object.keys(shape).join(', ');

export function resolvePodPatch(operations: readonly PatchOperation[], place: Place): Fields | undefined {
  refuseUnwritable(operations, place);
  const spec = operations.reduce((each, operation, index) => applied(each, operation, place.at(index)), EMPTY);
  const { volumes = [], containers: { '*': all = {} } = {} } = spec;
  for (const volume of volumes) checkVolume(volume, place);
  if (new Set(volumes.map(({ name }) => name)).size < volumes.length)
    place.report('adds two volumes of one name; rename one');
  for (const { name } of all.volumeMounts ?? []) {
    if (!volumes.some((volume) => volume.name === name))
      place.report(`mounts ${name}, which is no volume that it adds; add one of that name to /volumes/-`);
  }
  const prefixed = (named: readonly { name: string }[] = []): object[] =>
    named.map((each) => ({ ...each, name: VOLUME_PREFIX + each.name }));
  // Normalized like a task's own mounts, so that a clash with one of them is seen.
  const mounts = all.volumeMounts?.map((each) => ({ ...each, mountPath: posix.resolve('/', each.mountPath) }));
  const containers = { '*': { ...all, volumeMounts: prefixed(mounts) } };
  return withoutEmpty({ ...spec, volumes: prefixed(volumes), containers });
}

function applied(spec: Spec, operation: PatchOperation, place: Place): Spec {
  const patched = tryToApply(spec, operation);
  const { data, error } = patchable.safeParse(patched);
  if (data && !isDeepStrictEqual(data, spec)) return data;
  const mistyped = error?.issues.find(({ code, path }) => code !== 'unrecognized_keys' && path.length > 0);
  place.report(
    mistyped && mistyped.path.join('/') !== 'containers'
      ? `gives /${mistyped.path.join('/')} a value that a pod does not take there (${mistyped.message}); correct the value`
      : `cannot ${operation.op} ${operation.path}; a patch can only add to a pod's ${keysOf(patchable)}. ` +
          `Of securityContext, that is ${keysOf(securityContext)}; of containers, /containers/*/ with ${keysOf(container)}`,
  );
  return spec;
}

function tryToApply(spec: Spec, { op, path, value }: PatchOperation): unknown {
  try {
    return applyOperation(structuredClone(spec), { op, path, value: structuredClone(value) }).newDocument;
  } catch {
    return undefined;
  }
}

function checkVolume(volume: { readonly name: string }, place: Place): void {
  const refuse = (message: string): void => place.report(`its volume ${volume.name} ${message}`);
  if (!dnsLabel.safeParse(VOLUME_PREFIX + volume.name).success)
    refuse('has no valid name; use at most 57 lower-case letters, digits and -');
  if (pathsWhere((key) => key === 'serviceAccountToken', volume).length > 0)
    refuse("holds the account's token, which no pod gets; use accounts or providers");
  if ('hostPath' in volume) refuse('is a folder of the node, which Pod Security refuses; use a ConfigMap or a claim');
  if (isClaimName(String(valueAt(volume, ['persistentVolumeClaim', 'claimName']))))
    refuse('is a claim that Paddock makes and deletes; use one of your own');
}

/** Does not look into lists, where an empty map such as `emptyDir` means something. */
function withoutEmpty(fields: Fields): Fields | undefined {
  const entries = Object.entries(fields)
    .map(([key, value]) => [key, isFields(value) ? withoutEmpty(value) : value] as const)
    .filter(([, value]) => value !== undefined && !isDeepStrictEqual(value, []));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
