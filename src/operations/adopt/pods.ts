// The pods that Pod Security or a ceiling would refuse at their next start. Those that run are left alone.
import { fittingPools } from '../../core/admission/pools.js';
import { originsOf } from '../../core/admission/images.js';
import type { ApiObject, PodSpec } from '../../core/api-objects.js';
import { unique } from '../../core/collections.js';
import { fullImageName } from '../../core/images.js';
import { CRON_JOBS, DEPLOYMENTS, type Kind, kindNamed, NAMESPACES } from '../../core/kinds.js';
import { POD_SECURITY } from '../../core/labels.js';
import { matchesImage } from '../../core/patterns.js';
import { millisOf } from '../../core/quantity.js';
import { someOf, type TextMap } from '../../core/text.js';
import { type Adoption, type Concern, workloadOf } from './concern.js';

interface Template {
  readonly metadata?: { readonly labels?: TextMap };
  readonly spec?: PodSpec;
}

interface Workload extends ApiObject {
  readonly spec: {
    readonly template?: Template;
    readonly jobTemplate?: { readonly spec?: { readonly template: Template } };
    readonly volumeClaimTemplates?: readonly {
      readonly spec?: { readonly resources?: { readonly requests?: TextMap } };
    }[];
  };
}

/** A pod that may start in the namespace. */
export interface NextPod {
  readonly of: string;
  readonly labels: TextMap;
  readonly spec: PodSpec;
  readonly claimSizes: readonly string[];
}

const WORKLOADS = [DEPLOYMENTS, CRON_JOBS, kindNamed('apps/v1', 'StatefulSet'), kindNamed('apps/v1', 'DaemonSet')];

/** A workload that has a pod is judged by that, which has what the cluster's webhooks add. */
export async function readNextPods({ cluster, caller: { namespace }, pods }: Adoption): Promise<NextPod[]> {
  const running = new Map(pods.map((pod) => [workloadOf(pod), pod]));
  const lists = (WORKLOADS as Kind<Workload>[]).map((kind) =>
    cluster.listAs(kind, { namespace }, ({ metadata, spec }) => ({
      of: `${kind.kind} ${metadata.name}`,
      template: spec.jobTemplate?.spec?.template ?? spec.template,
      claimSizes: spec.volumeClaimTemplates?.flatMap((claim) => claim.spec?.resources?.requests?.storage ?? []),
    })),
  );
  const workloads = new Map((await Promise.all(lists)).flat().map((each) => [each.of, each]));
  return unique([...workloads.keys(), ...running.keys()]).flatMap((of) => {
    const { template, claimSizes = [] } = workloads.get(of) ?? {};
    const { metadata, spec } = running.get(of) ?? template ?? {};
    const scratch = spec?.volumes?.flatMap(
      (each) => each.ephemeral?.volumeClaimTemplate?.spec.resources?.requests?.storage ?? [],
    );
    // A running pod has the nodeName that the scheduler gave it.
    const nodeName = template?.spec?.nodeName;
    return spec
      ? {
          of,
          labels: metadata?.labels ?? {},
          spec: { ...spec, nodeName },
          claimSizes: [...claimSizes, ...(scratch ?? [])],
        }
      : [];
  });
}

export const containersIn = ({ initContainers = [], containers }: PodSpec): PodSpec['containers'] => [
  ...initContainers,
  ...containers,
];

/** The API server itself names the pods, in answer to a dry run of the label. */
export async function podSecurityConcerns({ cluster, caller }: Adoption): Promise<Concern[]> {
  const refusedAt = async (level: string): Promise<string[]> => {
    const patch = { metadata: { labels: { [POD_SECURITY]: level } } };
    const warnings = await cluster.warningsOfPatch(NAMESPACES, { name: caller.namespace }, patch);
    return warnings.filter((each) => !each.startsWith('existing pods in namespace'));
  };
  const refused = await refusedAt(caller.podSecurity);
  const baselineWouldDo = refused.length > 0 && (await refusedAt('baseline')).length === 0;
  return refused.map((said) => ({
    problem: `Pod Security ${caller.podSecurity} would refuse the pod ${said}`,
    ...(baselineWouldDo
      ? { settings: { [caller.name]: { podSecurity: 'baseline' } } }
      : { step: 'No setting allows that. Change the pod, or move it to another namespace.' }),
  }));
}

export function ceilingConcerns({ caller, config: { installation } }: Adoption, pods: readonly NextPod[]): Concern[] {
  if (!installation.admission) return [];
  const concern = (isRefused: (pod: NextPod) => unknown, why: string, settings?: object, step?: string): Concern[] => {
    const names = pods.filter(isRefused).map(({ of }) => of);
    const problem = `the next pods of ${someOf(names)} would be refused: ${why}`;
    return names.length > 0 ? [{ problem, settings: settings && { [caller.name]: settings }, step }] : [];
  };

  const { allowedImages, allowedPools, maxVolumeSize } = caller;
  const imagesOf = ({ spec }: NextPod): string[] => containersIn(spec).flatMap(({ image }) => image ?? []);
  const isListed = (image: string): boolean =>
    [image, ...originsOf(image, installation.imageRewrites)].some(
      (name) => allowedImages?.some((pattern) => matchesImage(pattern, name)) ?? true,
    );
  const unlistedOf = (pod: NextPod): string[] => imagesOf(pod).filter((image) => !isListed(image));
  const unlisted = unique(
    pods.flatMap(unlistedOf).map((image) => (fullImageName(image) ?? image).replace(/(:[^:/@]*)?(@.*)?$/, '')),
  );
  const poolsOf = ({ spec }: NextPod): string[] => fittingPools(spec, Object.fromEntries(installation.pools));
  const lacksPool = (pod: NextPod): boolean => !poolsOf(pod).some((pool) => allowedPools.includes(pool));
  const needed = unique(pods.filter(lacksPool).flatMap((pod) => poolsOf(pod).slice(0, 1)));
  const isTooLarge = (size: string): boolean => millisOf(size) > millisOf(maxVolumeSize);
  const [largest] = pods.flatMap(({ claimSizes }) => claimSizes).sort((a, b) => Number(millisOf(b) - millisOf(a)));
  const identityLabels = Object.keys(installation.cluster.identityLabels ?? {});

  return [
    ...concern(
      ({ spec }) =>
        !caller.allowPrivilegeEscalation &&
        containersIn(spec).some((each) => each.securityContext?.allowPrivilegeEscalation !== false),
      'a container does not set allowPrivilegeEscalation: false',
      { allowPrivilegeEscalation: true },
    ),
    ...concern((pod) => unlistedOf(pod).length > 0, 'an image is not among allowedImages', {
      allowedImages: [...(allowedImages ?? []), ...unlisted],
    }),
    ...concern(
      (pod) => caller.requireDigests && imagesOf(pod).some((image) => !image.includes('@')),
      'an image has no digest',
      {
        requireDigests: false,
      },
    ),
    ...concern(() => caller.maxNetwork !== 'open', 'they have an open network', { maxNetwork: 'open' }),
    ...concern((pod) => lacksPool(pod) && poolsOf(pod).length > 0, 'their pool is not among allowedPools', {
      allowedPools: [...allowedPools, ...needed],
    }),
    ...concern(
      (pod) => poolsOf(pod).length === 0,
      'no pool has their tolerations and runtimeClassName, or they have a nodeName',
      undefined,
      'Add a pool with those values under pools in paddock.yaml, and name it in allowedPools. Remove any nodeName.',
    ),
    ...concern(({ claimSizes }) => claimSizes.some(isTooLarge), 'a claim is above maxVolumeSize', {
      maxVolumeSize: largest,
    }),
    ...concern(
      ({ labels }) => identityLabels.some((key) => (labels[key] ?? 'false') !== 'false'),
      "they have a label of workloadIdentity, and run as none of the caller's accounts",
      { accounts: { apps: {} } },
      `Give that account the identity's annotations, and run the pods as ${installation.names.account('apps')}.`,
    ),
    ...concern(
      ({ spec }) => caller.apps && spec.activeDeadlineSeconds !== undefined,
      "with activeDeadlineSeconds they would take the tasks' places",
      undefined,
      "Move that field from the pod's spec to the Job's.",
    ),
  ];
}
