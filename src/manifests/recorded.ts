// The namespaces' run-settings, and the parts of them that the proof relies on. Nothing where they are absent or of another form.
import * as z from 'zod';
import { orNothing } from '../core/errors.js';
import { at, isFields, otherKeys, type Fields } from '../core/fields.js';
import type { LabelKeys } from '../core/labels.js';
import { remembered } from '../review/collections.js';
import { type Addresses, IPV4, IPV6, rangeSet } from '../review/network/addresses.js';
import { union } from '../review/network/intervals.js';
import { range } from '../review/network/policy-schema.js';
import { ALL_PORTS, portRange, PROTOCOLS } from '../review/network/ports.js';
import { hasKey } from './added.js';
import { annotationOf, ofType, TYPES, type Manifest } from './manifest.js';
import { inPart, type Output } from './output.js';
import { parseDocuments } from './yaml.js';

const texts = z.array(z.string());
const textMap = z.record(z.string(), z.string());

const ceilings = z.object({
  maxNetwork: z.union([z.enum(['open', 'none']), z.object({ allow: texts })]),
  maxVolumeSize: z.string(),
  allowedPools: texts.default([]),
  allowedImages: texts.optional(),
  allowedSecrets: texts.optional(),
  requireDigests: z.boolean().default(false),
  allowPrivilegeEscalation: z.boolean().default(true),
  imagePullSecrets: texts.default([]),
  allowedRepos: texts.optional(),
  allowedProviders: texts.default([]),
  artifactStore: z
    .object({
      url: z.string(),
      endpoint: z.string().optional(),
      region: z.string().optional(),
      secret: z.string().optional(),
    })
    .optional(),
  queue: z.object({ clusterQueue: z.string() }).optional(),
});

/** With any other field, a patch could hide what is verified. */
const PATCHED_IN_POD =
  'affinity containers hostAliases hostUsers priorityClassName schedulerName securityContext terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes'.split(
    ' ',
  );
const PATCHED_IN_CONTAINER = ['env', 'imagePullPolicy', 'volumeMounts'];

const podPatch = z
  .looseObject({})
  .refine(
    (patch) =>
      otherKeys(patch, PATCHED_IN_POD).length + otherKeys(at(patch, 'containers', '*'), PATCHED_IN_CONTAINER).length ===
        0 && !hasKey(patch, /^serviceAccountToken$/),
  );

const pool = z
  .object({ nodeSelector: textMap, tolerations: z.array(z.unknown()), runtimeClass: z.string(), podPatch })
  .partial();

const provider = z.object({
  image: z.string(),
  command: z.union([z.string(), texts]),
  audience: z.string(),
  env: textMap.default({}),
});

const ranges = z
  .array(range)
  .default([])
  .transform((cidrs) => union(...cidrs.map(rangeSet)));
const ports = z
  .array(z.object({ protocol: z.enum(PROTOCOLS), first: z.int(), last: z.int() }))
  .transform((all) => union(...all.map(({ protocol, first, last }) => portRange(protocol, first, last))));

/** The defaults are what output without these settings was made for. */
const cluster = z.object({
  ipFamilies: z
    .array(z.literal([4, 6]))
    .transform((families): Addresses => union(...families.map((family) => (family === 4 ? IPV4 : IPV6))))
    .optional(),
  dns: z
    .object({ namespace: z.string(), podLabels: z.array(textMap).default([]), port: z.int(), nodeCaches: ranges })
    .prefault({ namespace: 'kube-system', podLabels: [{ 'k8s-app': 'kube-dns' }], port: 53 }),
  ranges,
  identityEndpoints: z
    .array(z.object({ name: z.string(), cidr: range.transform(rangeSet), ports: ports.default(ALL_PORTS) }))
    .default([]),
});

const platform = z.object({
  networkPolicy: z.literal('enforced').optional(),
  cluster: cluster.prefault({}),
  pools: z.record(z.string(), pool).default({}),
  images: z.object({
    busybox: z.string(),
    squid: z.string(),
    node: z.string(),
    git: z.string(),
    rclone: z.string(),
  }),
  providers: z.record(z.string(), provider).default({}),
  imageRewrites: textMap.default({}),
  upstreamProxy: z.object({ host: z.string(), port: z.number() }).optional(),
});

export type Ceilings = z.output<typeof ceilings>;
export type RecordedCluster = z.output<typeof cluster>;
export type RecordedPool = z.output<typeof pool>;
export type Platform = z.output<typeof platform>;

export const PLAIN_CLUSTER: RecordedCluster = cluster.parse({});

/** Callers with the same text share one value. */
const known = new Map<string, Fields | undefined>();

/** What a Namespace records of the settings that govern runs. Nothing where it has no record, or one that is no map. */
export function runSettingsOf(namespace: Manifest | undefined, keys: LabelKeys): Fields | undefined {
  const text = annotationOf(namespace, keys.runSettings) ?? '';
  return remembered(known, text, () => {
    const [first, ...more] = orNothing(() => parseDocuments(Buffer.from(text), '')) ?? [];
    return isFields(first?.value) && more.length === 0 ? first.value : undefined;
  });
}

const parsedCeilings = new Map<unknown, Ceilings | undefined>();

export function ceilingsOf(namespace: Manifest, keys: LabelKeys): Ceilings | undefined {
  const settings = runSettingsOf(namespace, keys);
  return remembered(parsedCeilings, settings, () => ceilings.safeParse(settings).data);
}

export function systemNamespaceOf({ common, installation }: Output): Manifest | undefined {
  const namespaces = ofType(inPart(common.manifests, 'platform'), TYPES.namespace);
  return namespaces.find(({ name }) => name === installation.names.systemNamespace);
}

export function platformOf(output: Output): Platform | undefined {
  return platform.safeParse(runSettingsOf(systemNamespaceOf(output), output.installation.keys)).data;
}
