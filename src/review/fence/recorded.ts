// The parts of the namespaces' run-settings that the proof relies on. They are declared here and not taken from the
// table of settings, so that verify is a second opinion.
import * as z from 'zod';
import { remembered } from '../../core/collections.js';
import { at, isFields, otherKeys } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import type { Manifest } from '../../manifests/manifest.js';
import { type Output, runSettingsOf, systemNamespaceOf } from '../../manifests/output.js';
import { type Addresses, IPV4, IPV6, rangeSet } from '../network/addresses.js';
import { union } from '../network/intervals.js';
import { range } from '../network/policy-schema.js';
import { ALL_PORTS, portRange, PROTOCOLS } from '../network/ports.js';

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
  allowedServiceTypes: texts.default([]),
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
  apps: z.object({ repos: texts, groups: texts.default([]) }).optional(),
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

const ranges = z.array(range).transform((cidrs) => union(...cidrs.map(rangeSet)));
const ports = z
  .array(z.object({ protocol: z.enum(PROTOCOLS), first: z.int(), last: z.int() }))
  .transform((all) => union(...all.map(({ protocol, first, last }) => portRange(protocol, first, last))));

const cluster = z.object({
  ipFamilies: z
    .array(z.literal([4, 6]))
    .transform((families): Addresses => union(...families.map((family) => (family === 4 ? IPV4 : IPV6))))
    .optional(),
  dns: z.object({ namespace: z.string(), podLabels: z.array(textMap), port: z.int(), nodeCaches: ranges }),
  ranges,
  identityLabels: textMap.optional(),
  identityEndpoints: z.array(
    z.object({ name: z.string(), cidr: range.transform(rangeSet), ports: ports.default(ALL_PORTS) }),
  ),
});

const platform = z.object({
  networkPolicy: z.literal('enforced').optional(),
  admission: z.boolean().default(true),
  cluster,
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

const parsedCeilings = new WeakMap<object, Ceilings | undefined>();

export function ceilingsOf(namespace: Manifest, keys: LabelKeys): Ceilings | undefined {
  const settings = runSettingsOf(namespace, keys);
  return settings && remembered(parsedCeilings, settings, () => ceilings.safeParse(settings).data);
}

export function platformOf(output: Output): Platform | undefined {
  return platform.safeParse(runSettingsOf(systemNamespaceOf(output), output.installation.keys)).data;
}

/** At any depth. */
export function hasKey(value: unknown, form: RegExp, fits = (_entry: unknown): boolean => true): boolean {
  if (Array.isArray(value)) return value.some((item) => hasKey(item, form, fits));
  return (
    isFields(value) &&
    Object.entries(value).some(([key, entry]) => (form.test(key) && fits(entry)) || hasKey(entry, form, fits))
  );
}
