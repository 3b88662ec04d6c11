// The settings that govern runs which are yet to be written. No object shows them until there is such a run, so they
// are recorded as YAML in an annotation of the namespaces, where `diff` and `verify` find them.
import { ifAny } from './collections.js';
import { formatDuration } from './duration.js';
import { digest } from './names.js';
import { CEILINGS, settingsSchema, type CeilingKey } from './schema/caller-settings.js';
import type { ClusterSettings } from './schema/cluster.js';
import type { HelperImages, Pool, UpstreamProxy } from './schema/installation.js';
import type { Provider } from './schema/transfers.js';
import type { TextMap } from './text.js';

/** Argo CD cannot apply a Namespace above 256 KiB, and a few long pod annotations would reach that. */
const LONGEST_VALUE = 500;

/** On a caller's Namespace: each setting that has a `ceiling` in the table, and where the values come from. */
export type CallerRunSettings = Readonly<Partial<Record<CeilingKey | 'profiles' | 'overrides', unknown>>>;

interface RecordedCaller extends CallerRunSettings {
  readonly profiles: readonly string[];
  readonly overrides: readonly string[];
  readonly retention: { readonly maxAge: number; readonly maxRuns: number };
  readonly podAnnotations: TextMap;
}

/** The keys of paddock.yaml that govern the runs of all callers. */
export interface PlatformSettings {
  readonly cluster: ClusterSettings;
  /** False under `networkPolicy: unenforced`. */
  readonly enforced: boolean;
  readonly admission: boolean;
  readonly pools: ReadonlyMap<string, Pool>;
  /** With `imageRewrites` applied. */
  readonly images: HelperImages;
  readonly providers: ReadonlyMap<string, Provider>;
  readonly imageRewrites: TextMap;
  readonly upstreamProxy?: UpstreamProxy;
}

/** On the system Namespace. */
export interface PlatformRunSettings extends Pick<PlatformSettings, 'cluster' | 'images' | 'upstreamProxy'> {
  readonly networkPolicy?: 'enforced';
  readonly admission?: false;
  readonly pools?: Readonly<Record<string, Pool>>;
  readonly providers?: Readonly<Record<string, Provider>>;
  readonly imageRewrites?: TextMap;
}

export function callerRunSettings(caller: RecordedCaller): CallerRunSettings {
  const { profiles, overrides, retention, podAnnotations } = caller;
  const ceilings = (Object.keys(CEILINGS) as CeilingKey[]).filter((key) => needsRecord(key, caller[key]));
  return {
    ...Object.fromEntries(ceilings.map((key) => [key, caller[key]])),
    retention: { ...retention, maxAge: formatDuration(retention.maxAge) },
    podAnnotations: shortened(podAnnotations),
    profiles: ifAny(profiles),
    overrides: ifAny(overrides),
  };
}

/** The record leaves out a flag that restricts nothing, and an empty list or map where empty is the default. */
function needsRecord(key: CeilingKey, value: unknown): boolean {
  const { compare } = CEILINGS[key];
  if (compare === 'trueIsStricter') return value === true;
  if (compare === 'falseIsStricter') return value === false;
  return !(isEmpty(value) && isEmpty(settingsSchema.shape[key].fallback));
}

function isEmpty(value: unknown): boolean {
  return value instanceof Object && Object.keys(value).length === 0;
}

export function platformRunSettings({
  enforced,
  admission,
  cluster,
  pools,
  providers,
  images,
  imageRewrites,
  upstreamProxy,
}: PlatformSettings): PlatformRunSettings {
  const recorded = [...pools].map(
    ([name, pool]) => [name, { ...pool, podAnnotations: shortened(pool.podAnnotations) }] as const,
  );
  return {
    networkPolicy: enforced ? 'enforced' : undefined,
    admission: admission ? undefined : false,
    pools: ifAny(Object.fromEntries(recorded)),
    providers: ifAny(Object.fromEntries([...providers].map(([name, provider]) => [name, recordedProvider(provider)]))),
    cluster,
    images,
    imageRewrites: ifAny(imageRewrites),
    upstreamProxy,
  };
}

function recordedProvider({ image, audience, command, env }: Provider): Provider {
  return {
    image,
    audience,
    command: typeof command === 'string' ? recordedValue(command) : command,
    env: shortened(env),
  };
}

/** How an annotation's value is recorded: itself, or its digest where it is long. */
export function recordedValue(value: string): string {
  return value.length > LONGEST_VALUE ? `sha256:${digest([value], 64)}` : value;
}

function shortened(annotations: TextMap = {}): TextMap | undefined {
  return ifAny(Object.fromEntries(Object.entries(annotations).map(([key, value]) => [key, recordedValue(value)])));
}
