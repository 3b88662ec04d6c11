// What governs runs that are yet to be written. No object shows it until there is such a run, so it stands as YAML in
// an annotation of the namespaces, where the review finds it. Output that lacks the annotation says nothing of these.
import type { Caller, Installation, Pool } from '../config/model.js';
import type { Provider } from './schema/transfers.js';
import { formatDuration } from './duration.js';
import { ifAny } from './collections.js';
import { digest } from './names.js';
import type { TextMap } from './text.js';

/** Argo CD applies a Namespace only up to a size that a pod's annotations could fill alone. */
const LONGEST_VALUE = 500;

/** On a caller's Namespace. A key that is left out is unset, or empty. */
export interface CallerRunSettings extends Pick<
  Caller,
  | 'defaultNetwork'
  | 'maxNetwork'
  | 'storageClass'
  | 'volumeSize'
  | 'maxVolumeSize'
  | 'allowedPools'
  | 'artifactStore'
  | 'queue'
> {
  readonly profiles?: readonly string[];
  /** The settings in which the caller differs from the defaults and its profiles. */
  readonly overrides?: readonly string[];
  readonly retention: { readonly maxAge: string; readonly maxRuns: number };
  /** Left out: any. An empty list admits none. */
  readonly allowedImages?: readonly string[];
  readonly allowedSecrets?: readonly string[];
  readonly allowedRepos?: readonly string[];
  /** Left out: none. */
  readonly allowedProviders?: readonly string[];
  readonly requireDigests?: true;
  readonly allowPrivilegeEscalation?: false;
  readonly imagePullSecrets?: readonly string[];
  readonly podLabels?: TextMap;
  readonly podAnnotations?: TextMap;
}

/** On the system Namespace. */
export interface PlatformRunSettings extends Pick<Installation, 'cluster' | 'images' | 'upstreamProxy'> {
  readonly networkPolicy?: 'enforced';
  readonly pools?: Readonly<Record<string, Pool>>;
  readonly providers?: Readonly<Record<string, Provider>>;
  readonly imageRewrites?: TextMap;
}

export function callerRunSettings(caller: Caller): CallerRunSettings {
  const { defaultNetwork, maxNetwork, storageClass, volumeSize, maxVolumeSize, allowedPools, retention } = caller;
  return {
    defaultNetwork,
    maxNetwork,
    storageClass,
    volumeSize,
    maxVolumeSize,
    allowedPools,
    profiles: ifAny(caller.profiles),
    overrides: ifAny(caller.overrides),
    retention: { maxAge: formatDuration(retention.maxAge), maxRuns: retention.maxRuns },
    allowedImages: caller.allowedImages,
    allowedSecrets: caller.allowedSecrets,
    allowedRepos: caller.allowedRepos,
    allowedProviders: ifAny(caller.allowedProviders),
    artifactStore: caller.artifactStore,
    queue: caller.queue,
    allowPrivilegeEscalation: caller.allowPrivilegeEscalation ? undefined : false,
    requireDigests: caller.requireDigests || undefined,
    imagePullSecrets: ifAny(caller.imagePullSecrets),
    podLabels: ifAny(caller.podLabels),
    podAnnotations: shortened(caller.podAnnotations),
  };
}

export function platformRunSettings({
  enforced,
  cluster,
  pools,
  providers,
  images,
  imageRewrites,
  upstreamProxy,
}: Installation): PlatformRunSettings {
  const recorded = [...pools].map(
    ([name, pool]) => [name, { ...pool, podAnnotations: shortened(pool.podAnnotations) }] as const,
  );
  return {
    networkPolicy: enforced ? 'enforced' : undefined,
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
