// What the checks of `paddock doctor` share: the form of a result, and the objects that they read.
import type { Caller, Config, Installation } from '../../config/model.js';
import type { DaemonSet, Deployment, Node, Pod, ServiceCidr } from '../../core/api-objects.js';
import { CONFIG_MAPS, DEPLOYMENTS, type Kind, kindNamed, NODES, PODS } from '../../core/kinds.js';
import { someOf, type TextMap } from '../../core/text.js';
import type { Client } from '../../kube/client.js';
import type { Clusters } from '../../kube/kubeconfig.js';

export interface Mismatch {
  readonly problem: string;
  /** A key of the config or of Argo CD, or the object to change. */
  readonly setting: string;
  readonly mend: string;
}

export interface Observation {
  /** What the cluster has, in a few words. */
  readonly summary: string;
  readonly findings: readonly Mismatch[];
}

export type Check = (facts: Facts) => Promise<Observation>;

/** Thrown by a check that cannot tell. A 403 has the same effect. */
export class Unchecked extends Error {}

/** The first few, each once. */
export const some = (names: readonly string[]): string => someOf([...new Set(names)], 5);

export const nameOf = ({ metadata }: { readonly metadata: { readonly name: string } }): string => metadata.name;

function once<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let answer: Promise<Value> | undefined;
  return () => (answer ??= read());
}

/** What the checks read from the cluster. Each list is requested once, when the first check needs it. */
export class Facts {
  readonly installation: Installation;
  readonly callers: readonly Caller[];
  readonly cluster: Client;
  readonly argocd: Client;

  constructor(
    readonly config: Config,
    clusters: Clusters,
  ) {
    ({ installation: this.installation, callers: this.callers } = config);
    ({ cluster: this.cluster, argocd: this.argocd } = clusters);
  }

  readonly version = once(async () => (await this.cluster.version()).gitVersion);

  /** Without their lists of images, which are most of a node's size. */
  readonly nodes = once(() =>
    this.cluster.listAs(NODES, {}, ({ metadata, spec, status }): Node => {
      return { metadata, spec, status: { addresses: status?.addresses, nodeInfo: status?.nodeInfo } };
    }),
  );

  /** Throws where there is none, since a check of all nodes would then pass. */
  async linuxNodes(): Promise<Node[]> {
    const nodes = (await this.nodes()).filter(({ metadata }) => metadata.labels?.['kubernetes.io/os'] === 'linux');
    if (nodes.length === 0) throw new Unchecked('the cluster has no Linux node yet');
    return nodes;
  }

  /** Platforms also ship DaemonSets for what is turned off, which then select no node. */
  readonly daemonSets = once(async () =>
    (await this.cluster.list(DAEMON_SETS)).filter(({ status }) => status?.desiredNumberScheduled),
  );

  readonly podsInDnsNamespace = once(() => this.podsIn(this.installation.cluster.dns.namespace));

  podsIn(namespace: string): Promise<Pod[]> {
    return this.cluster.list(PODS, { namespace });
  }

  readonly argocdWorkloads = once(async () => {
    const { namespace } = this.installation.argocd;
    return (
      await Promise.all([DEPLOYMENTS, STATEFUL_SETS].map((kind) => this.argocd.list(kind, { namespace })))
    ).flat();
  });

  /** Undefined where the ConfigMap is missing. */
  async argocdSettings(name: string): Promise<TextMap | undefined> {
    const { namespace } = this.installation.argocd;
    const found = await this.argocd.get(CONFIG_MAPS, { namespace, name });
    return found && (found.data ?? {});
  }
}

const DAEMON_SETS: Kind<DaemonSet> = kindNamed('apps/v1', 'DaemonSet');
const STATEFUL_SETS: Kind<Deployment> = kindNamed('apps/v1', 'StatefulSet');
export const RUNTIME_CLASSES: Kind = kindNamed('node.k8s.io/v1', 'RuntimeClass');
export const SERVICE_CIDRS: Kind<ServiceCidr> = kindNamed('networking.k8s.io/v1', 'ServiceCIDR');

/** The value of a Go program's flag, which may have one dash or two, and `=` or a word of its own. */
export function flagOf({ spec }: DaemonSet | Deployment, flag: string): string | undefined {
  const words = spec.template.spec.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]);
  return new RegExp(`(?:^| )--?${flag}[= ](\\S+)`).exec(words.join(' '))?.[1];
}
