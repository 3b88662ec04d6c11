// The ceilings of pods, claims and Services. They bind everyone, since Argo CD and the controllers act for others.
// An update is refused only for what it changes: an object from before a ceiling must still be able to end.
import { GATE_CONTAINER, PROXY_COMMAND, PROXY_CONTAINER } from '../containers.js';
import { LEARNING_PROXY } from '../hosts.js';
import { CLAIMS, SERVICES } from '../kinds.js';
import type { LabelKeys } from '../labels.js';
import type { ObjectNames } from '../names.js';
import { compareText, type TextMap } from '../text.js';
import * as c from './cel.js';
import { imageLines, imageRules, type ImageSettings } from './images.js';
import { poolRules, type PoolSettings } from './pools.js';

export interface AdmittedCeilings {
  readonly allowedImages?: readonly string[];
  readonly requireDigests: boolean;
  readonly allowedPools: readonly string[];
  readonly allowPrivilegeEscalation: boolean;
  readonly maxNetwork: string | object;
  readonly maxVolumeSize: string;
  readonly allowedServiceTypes: readonly string[];
  readonly apps?: object;
}

/** For a caller's Namespace, from which the policies read them. CEL cannot parse the YAML of `run-settings`. */
export function ceilingAnnotations(ceilings: AdmittedCeilings, hasServices: boolean, keys: LabelKeys): TextMap {
  const { allowedImages, allowedServiceTypes, maxNetwork } = ceilings;
  const values = {
    images: allowedImages && imageLines(allowedImages),
    digests: ceilings.requireDigests ? 'only' : undefined,
    pools: ceilings.allowedPools.join(),
    'privilege-escalation': ceilings.allowPrivilegeEscalation ? 'true' : undefined,
    network: typeof maxNetwork === 'string' ? maxNetwork : 'list',
    'volume-size': ceilings.maxVolumeSize,
    'service-types': allowedServiceTypes.join() || undefined,
    apps: ceilings.apps && 'true',
    services: hasServices ? 'shared' : undefined,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (value === undefined ? [] : [[keys.admit + key, value]])),
  );
}

export interface PodSettings extends ImageSettings {
  readonly pools?: Readonly<Record<string, PoolSettings>>;
  readonly cluster: { readonly identityLabels?: TextMap };
}

export function podPolicy(settings: PodSettings, names: ObjectNames, keys: LabelKeys): c.Policy {
  const [images, pools] = [imageRules(settings, keys), poolRules(settings.pools ?? {}, keys)];
  const caller = c.ofNamespace(keys.callerName);
  const maxNetwork = c.ofNamespace(`${keys.admit}network`);
  const identityLabels = Object.keys(settings.cluster.identityLabels ?? {}).sort(compareText);
  const has = (key: string): string => `${c.literal(key)} in variables.labels`;
  const network = c.labelOf('object', keys.network);
  const whenCreated = (unless: string, saying: string): c.Refusal => ({
    unless: `!(${c.CREATES}) || ${unless}`,
    saying,
  });
  const containersOf = (pod: string): string =>
    ['initContainers', 'containers', 'ephemeralContainers']
      .map((list) => `dyn(${pod}.spec.?${list}.orValue([]))`)
      .join(' + ');
  return {
    topic: 'pods',
    // Labels can be changed through the status too.
    resources: [
      { group: '', names: ['pods', 'pods/ephemeralcontainers', 'pods/status'], operations: ['CREATE', 'UPDATE'] },
    ],
    onlyIf: `${c.CREATES} || object.spec != oldObject.spec || object.metadata.?labels != oldObject.metadata.?labels`,
    variables: {
      labels: c.labelsOf('object'),
      isNewOfPaddock: { once: `${c.CREATES} && ${c.isPaddocksPod('object', keys)}` },
      had: { once: `${c.CREATES} ? [] : (${containersOf('oldObject')}).map(each, each.name + ' ' + each.image)` },
      containers: `(${containersOf('object')}).filter(each, !(each.name + ' ' + each.image in variables.had))`,
      ...images.variables,
      posesAsProxy: `${network} == 'proxy' && ${has(keys.proxy)}`,
      isProxy: c.cel`variables.posesAsProxy && size(variables.others) == 0
        && variables.containers.map(each, each.name) == ${c.literal([GATE_CONTAINER, PROXY_CONTAINER])}
        && object.spec.containers[0].?command.orValue([]) == ${c.literal(PROXY_COMMAND)}`,
      ...pools.variables,
      // The Jobs of Paddock's first release leave the field out, and must still get their pods. They lack this label.
      isUnsetAllowed: `variables.isNewOfPaddock && !(${has(keys.callerName)})`,
      escalating: c.cel`${c.ofNamespace(`${keys.admit}privilege-escalation`)} == 'true' ? [] : variables.containers
        .filter(each, each.?securityContext.?allowPrivilegeEscalation.orValue(!variables.isUnsetAllowed))`,
      relabelled: c.cel`${c.CREATES} ? [] : (variables.labels.map(key, key) + ${c.labelsOf('oldObject')}.map(key, key))
        .filter(key, (key in ${c.literal([keys.network, keys.proxy, keys.service, keys.account, ...identityLabels])}
          || key.startsWith(${c.literal(keys.uses)})) && variables.labels[?key] != ${c.labelsOf('oldObject')}[?key])`,
      // The operator's podLabels may give Paddock's own pods those of workloadIdentity.
      ofIdentity: c.cel`(${c.literal([keys.account])} + (variables.isNewOfPaddock ? [] : ${c.literal(identityLabels)}))
        .filter(key, key in variables.labels && variables.labels[key] != 'false')`,
    },
    refusals: [
      ...images.refusals,
      ...pools.refusals,
      {
        unless: 'size(variables.escalating) == 0',
        saying: c.message`the container ${'variables.escalating[0].name'} may gain privileges, and ${caller} has
          allowPrivilegeEscalation: false; set that in the container's securityContext too, or allow it to the caller`,
      },
      {
        unless: '!variables.posesAsProxy || size(variables.containers) == 0 || variables.isProxy',
        saying: c.literal(
          `only the egress proxy that Paddock makes for a network's allow list may have the labels ${keys.network}=proxy and ${keys.proxy}; remove them`,
        ),
      },
      whenCreated(
        c.cel`${maxNetwork} == 'open' || variables.isProxy
          || ${network} == 'limited' && (!(${has(keys.proxy)})
            || ${maxNetwork} == 'list' && ${c.labelOf('object', keys.proxy)} != ${c.literal(LEARNING_PROXY)})`,
        c.message`the pod would have a wider network than ${caller}'s maxNetwork; give it the label
          ${c.literal(keys.network)}=limited, not the proxy of network: learn, and under maxNetwork: none no proxy, or raise maxNetwork`,
      ),
      whenCreated(
        `!(${has(keys.service)}) || variables.isNewOfPaddock`,
        c.literal(`only the pod of one of the caller's services may have the label ${keys.service}; remove it`),
      ),
      whenCreated(
        `size(variables.ofIdentity) == 0 || object.spec.?serviceAccountName.orValue('').startsWith(${c.literal(names.account(''))})`,
        c.message`the label ${'variables.ofIdentity[0]'} opens the way to workloadIdentity, and the pod runs as none of
          ${caller}'s accounts; remove the label, or give it such an account`,
      ),
      whenCreated(
        // The quota of maxRunningTasks counts the pods that have a deadline.
        c.cel`!has(object.spec.activeDeadlineSeconds) || variables.isNewOfPaddock
          || ${c.ofNamespace(`${keys.admit}apps`)} == '' || ${c.ofNamespace(keys.server)} == 'true'`,
        c.literal(
          "with activeDeadlineSeconds, a pod of the caller's apps would take a place of maxRunningTasks; set that field on its Job instead",
        ),
      ),
      whenCreated(
        c.cel`object.spec.?volumes.orValue([]).all(each, !has(each.ephemeral)
          || ${fits('each.ephemeral.volumeClaimTemplate', keys)})`,
        c.message`it has an ephemeral volume above ${caller}'s maxVolumeSize; lower its size, or raise maxVolumeSize`,
      ),
      {
        unless: 'size(variables.relabelled) == 0',
        saying: c.message`the label ${'variables.relabelled[0]'} gives a pod its network, uses or account, and cannot
          change once the pod exists; make a new pod`,
      },
    ],
  };
}

const sizeOf = (claim: string): string => `${claim}.spec.resources.requests.storage`;

function fits(claim: string, keys: LabelKeys): string {
  return `!quantity(${sizeOf(claim)}).isGreaterThan(quantity(${c.ofNamespace(`${keys.admit}volume-size`)}))`;
}

export function claimPolicy(keys: LabelKeys): c.Policy {
  return {
    topic: 'claims',
    resources: c.on(['CREATE', 'UPDATE'], CLAIMS),
    onlyIf: `${c.CREATES} || quantity(${sizeOf('dyn(object)')}).isGreaterThan(quantity(${sizeOf('dyn(oldObject)')}))`,
    variables: {},
    refusals: [
      {
        unless: fits('dyn(object)', keys),
        saying: c.message`${sizeOf('dyn(object)')} is above ${c.ofNamespace(keys.callerName)}'s maxVolumeSize,
          ${c.ofNamespace(`${keys.admit}volume-size`)}; lower it, or raise maxVolumeSize`,
      },
    ],
  };
}

export function servicePolicy(keys: LabelKeys): c.Policy {
  return {
    topic: 'services',
    resources: c.on(['CREATE', 'UPDATE'], SERVICES),
    variables: {},
    refusals: [
      {
        unless: c.cel`!(object.spec.type in ['NodePort', 'LoadBalancer'])
          || object.spec.type in ${c.ofNamespace(`${keys.admit}service-types`)}.split(',')
          || !(${c.CREATES}) && object.spec.type == oldObject.spec.type`,
        saying: c.message`a Service of the type ${'object.spec.type'} can be reached from outside the cluster; use
          ClusterIP, or add the type to ${c.ofNamespace(keys.callerName)}'s allowedServiceTypes`,
      },
      {
        unless: c.cel`object.spec.?externalIPs.orValue([]).all(address,
          !(${c.CREATES}) && address in oldObject.spec.?externalIPs.orValue([]))`,
        saying: c.literal(
          'externalIPs would take these addresses over for every caller, and no setting allows that; remove them, and see allowedServiceTypes',
        ),
      },
    ],
  };
}
