// The connections that the fence would cut. A cluster records none, so they are read from the addresses in pods' specs.
import type { Caller, LinkHalf, PortRange } from '../../config/model.js';
import { formatPort } from '../../config/resolve/links.js';
import type { Ingress, KubeService, Pod } from '../../core/api-objects.js';
import { cidrOf, contains, parseAddress } from '../../core/cidr.js';
import { unique } from '../../core/collections.js';
import { type Kind, kindNamed, PODS } from '../../core/kinds.js';
import { EXPOSED_SERVICE_TYPES } from '../../core/object-kinds.js';
import type { TextMap } from '../../core/text.js';
import { hasLabels } from '../../kube/ownership.js';
import { isFinished } from '../../kube/tasks.js';
import { type Adoption, type Concern, workloadOf } from './concern.js';
import { containersIn } from './pods.js';

const INGRESSES: Kind<Ingress> = kindNamed('networking.k8s.io/v1', 'Ingress');
const ADDRESS = /(?<![\w.-])([a-z0-9-]+(?:\.[a-z0-9-]+)+)(?::(\d+))?/g;

/** A pod at the far end, or at the near one. */
interface Peer {
  readonly namespace: string;
  readonly labels: TextMap;
}

/** An address in a pod's variables or command. Nothing else of their values is kept. */
interface Mention extends Peer {
  readonly by: string;
  readonly host: string;
  readonly port?: number;
}

export async function trafficConcerns(adoption: Adoption): Promise<Concern[]> {
  const { cluster, caller, pods, services } = adoption;
  const byHost = new Map(
    services.flatMap((service): [string, KubeService][] => [
      [`${service.metadata.name}.${service.metadata.namespace}`, service],
      [service.spec.clusterIP ?? '', service],
    ]),
  );
  // A pod of a StatefulSet has its own name in front of its Service's.
  const serviceAt = ({ host }: Mention): KubeService | undefined =>
    byHost.get(/([^.]+\.[^.]+)\.svc(?:\.|$)/.exec(host)?.[1] ?? host);
  const isOwn = (service: KubeService | undefined): boolean => service?.metadata.namespace === caller.namespace;
  const fromOutside = await cluster.listAs(PODS, { fieldSelector: `metadata.namespace!=${caller.namespace}` }, (pod) =>
    isFinished(pod) ? [] : mentionsIn(pod).filter((mention) => isOwn(serviceAt(mention))),
  );
  const ingresses = await cluster.list(INGRESSES, { namespace: caller.namespace });

  const incoming = fromOutside.flat().flatMap((mention) => {
    const service = serviceAt(mention) as KubeService;
    const what = `${mention.by} in ${mention.namespace} calls the Service ${service.metadata.name}`;
    return cut(adoption, 'allowedIngress', mention, portsOf(service, mention.port, pods), what);
  });
  const outgoing = pods.flatMap(mentionsIn).flatMap((mention) => {
    const service = serviceAt(mention);
    if (!service) return deniedAddress(mention, caller);
    const { name, namespace = '' } = service.metadata;
    if (isOwn(service) || !service.spec.selector) return [];
    const what = `${mention.by} calls the Service ${name} in ${namespace}`;
    return cut(
      adoption,
      'allowedEgress',
      { namespace, labels: service.spec.selector },
      portsOf(service, mention.port),
      what,
    );
  });
  const known = new Set([
    ...fromOutside.flat().map((each) => serviceAt(each)?.metadata.name),
    ...ingresses.flatMap(backendsOf).map(({ name }) => name),
  ]);
  return [
    ...incoming,
    ...ingresses.flatMap((ingress) => ingressConcerns(ingress, adoption)),
    ...services
      .filter(isOwn)
      .flatMap((service) => serviceConcerns(service, known.has(service.metadata.name), adoption)),
    ...outgoing,
  ];
}

function mentionsIn(pod: Pod): Mention[] {
  const { namespace = '', labels = {} } = pod.metadata;
  const texts = containersIn(pod.spec).flatMap(({ env = [], command = [], args = [] }) => [
    ...env.map(({ value = '' }) => value),
    ...command,
    ...args,
  ]);
  return [...texts.join(' ').matchAll(ADDRESS)].map(([, host = '', port]) => ({
    by: workloadOf(pod),
    namespace,
    labels,
    host,
    port: port ? Number(port) : undefined,
  }));
}

/** The pods' own ports, which are the ones that a policy sees. All of them, unless `wanted` is one of the Service's. */
function portsOf({ spec }: KubeService, wanted?: number | string, pods: readonly Pod[] = []): PortRange[] {
  const named = spec.ports?.filter(({ port, name }) => port === wanted || (name ?? '') === wanted) ?? [];
  const ofPods = pods
    .filter(({ metadata }) => hasLabels(metadata.labels, spec.selector ?? {}))
    .flatMap((pod) => containersIn(pod.spec).flatMap(({ ports = [] }) => ports));
  return (named.length > 0 ? named : (spec.ports ?? [])).map(({ port, targetPort, protocol = 'TCP' }) => {
    const first =
      typeof targetPort === 'number'
        ? targetPort
        : (ofPods.find(({ name }) => name === targetPort)?.containerPort ?? port);
    return { protocol: protocol as PortRange['protocol'], first, last: first };
  });
}

const opens = (open: readonly PortRange[] | undefined, { protocol, first }: PortRange): boolean =>
  open?.some((each) => each.protocol === protocol && each.first <= first && first <= each.last) ?? true;

const asWritten = (ports: readonly PortRange[]): (string | number)[] =>
  unique(ports.map((port) => (port.protocol === 'TCP' ? port.first : formatPort(port))));

/** Nothing, if the caller's settings let that connection pass. */
function cut(
  { caller, config }: Adoption,
  setting: LinkHalf['setting'],
  peer: Peer,
  wanted: readonly PortRange[],
  what: string,
): Concern[] {
  const other = config.callers.find(({ namespace }) => namespace === peer.namespace);
  const entries = [
    ...caller.links.filter((half) => half.setting === setting && half.caller === other?.name),
    ...(setting === 'allowedIngress' ? caller.allowedIngress : caller.egressToNamespaces).filter(
      ({ namespace }) => namespace === peer.namespace,
    ),
  ].filter(({ podLabels = {} }) => hasLabels(peer.labels, podLabels));
  const ports = asWritten(wanted.filter((port) => !entries.some((entry) => opens(entry.ports, port))));
  if (ports.length === 0) return [];
  // An entry of that name is replaced, so it keeps the ports that it has.
  const all = unique([
    ...entries
      .flatMap((entry) => entry.ports ?? [])
      .map((port) => (port.first === port.last ? asWritten([port]) : formatPort(port)))
      .flat(),
    ...ports,
  ]);
  const opposite = setting === 'allowedIngress' ? 'allowedEgress' : 'allowedIngress';
  const settings = other
    ? {
        [caller.name]: { [setting]: { [other.name]: { caller: other.name, ports: all } } },
        [other.name]: { [opposite]: { [caller.name]: { caller: caller.name, ports: all } } },
      }
    : { [caller.name]: { [setting]: { [peer.namespace]: { namespace: peer.namespace, ports: all } } } };
  return [{ problem: `${what}, and would be cut off from the port ${ports.join(', ')}`, settings }];
}

function deniedAddress({ by, host, port }: Mention, { name, deniedEgress, allowedEgress }: Caller): Concern[] {
  if (!parseAddress(host)) return [];
  const cidr = `${host}/32`;
  const isIn = (range: string): boolean => contains(cidrOf(range), cidrOf(cidr));
  const isOpen = ({ cidr: range, ports }: Caller['allowedEgress'][number]): boolean =>
    isIn(range) && (port === undefined || opens(ports, { protocol: 'TCP', first: port, last: port }));
  if (!deniedEgress.some(isIn) || allowedEgress.some(isOpen) || /^(0|127)\./.test(host)) return [];
  const settings = { [name]: { allowedEgress: { [`host-${host}`]: { cidr, ports: port && [port] } } } };
  return [{ problem: `${by} names ${host}, which is a denied address`, settings }];
}

function backendsOf({ spec }: Ingress): { name: string; port?: number | string }[] {
  const paths = spec.rules?.flatMap(({ http }) => http?.paths.map(({ backend }) => backend) ?? []) ?? [];
  return [spec.defaultBackend, ...paths].flatMap((backend) =>
    backend?.service
      ? { name: backend.service.name, port: backend.service.port?.number ?? backend.service.port?.name }
      : [],
  );
}

function ingressConcerns(ingress: Ingress, adoption: Adoption): Concern[] {
  const { caller, services, pods } = adoption;
  const addressesOf = ({ status }: Ingress | KubeService): unknown[] =>
    status?.loadBalancer?.ingress?.map(({ ip, hostname }) => ip ?? hostname) ?? [];
  // A controller gives each Ingress the address of its own Service.
  const controller = services.find((each) =>
    addressesOf(each).some((address) => addressesOf(ingress).includes(address)),
  );
  const { namespace = 'NAMESPACE' } = controller?.metadata ?? {};
  if (namespace === caller.namespace) return [];
  const ports = backendsOf(ingress).flatMap(({ name, port }) => {
    const service = services.find(({ metadata }) => metadata.namespace === caller.namespace && metadata.name === name);
    return service ? portsOf(service, port, pods) : [];
  });
  const what = `the controller of the Ingress ${ingress.metadata.name} calls its Services`;
  const concerns = cut(adoption, 'allowedIngress', { namespace, labels: controller?.spec.selector ?? {} }, ports, what);
  const step = "Write the controller's namespace for NAMESPACE, unless allowedIngress names it already.";
  return controller ? concerns : concerns.map((concern) => ({ ...concern, step }));
}

function serviceConcerns(service: KubeService, hasKnownClients: boolean, { caller, pods }: Adoption): Concern[] {
  const { metadata, spec } = service;
  const type = EXPOSED_SERVICE_TYPES.find((each) => each === spec.type);
  if (type ?? spec.externalIPs?.length) {
    const allowedServiceTypes = unique([...caller.allowedServiceTypes, type]);
    return [
      {
        problem: `the clients of the Service ${metadata.name} outside the cluster would be cut off`,
        settings:
          type && !caller.allowedServiceTypes.includes(type) ? { [caller.name]: { allowedServiceTypes } } : undefined,
        step: 'The fence admits no outside address. Serve them through an ingress controller, and name its namespace in allowedIngress.',
      },
    ];
  }
  if (hasKnownClients || !spec.selector || spec.type === 'ExternalName') return [];
  const entry = { namespace: 'NAMESPACE', ports: asWritten(portsOf(service, undefined, pods)) };
  return [
    {
      problem: `no pod of another namespace names the Service ${metadata.name}, but any that calls it would be cut off`,
      settings: { [caller.name]: { allowedIngress: { NAMESPACE: entry } } },
      step: 'Add this for each namespace that has such a client, if there is one.',
    },
  ];
}
