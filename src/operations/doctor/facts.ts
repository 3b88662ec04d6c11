// What the checks go by. Each list is read once, when the first check asks for it.
import { CONFIG_MAPS, DEPLOYMENTS, PODS } from '../../core/kinds.js';
import type { Caller, Config, Installation } from '../../config/model.js';
import type { TextMap } from '../../core/text.js';
import type { Client } from '../../kube/client.js';
import type { Clusters } from '../../kube/kubeconfig.js';
import type { Node, Pod } from '../../core/api-objects.js';
import { Unchecked } from './check.js';
import { DAEMON_SETS, NODES, STATEFUL_SETS } from './objects.js';

function once<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let answer: Promise<Value> | undefined;
  return () => (answer ??= read());
}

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

  /** For a check that would pass for want of any. */
  async linuxNodes(): Promise<Node[]> {
    const nodes = (await this.nodes()).filter(({ metadata }) => metadata.labels?.['kubernetes.io/os'] === 'linux');
    if (nodes.length === 0) throw new Unchecked('the cluster has no Linux node yet');
    return nodes;
  }

  /** Platforms also ship DaemonSets for what is turned off, which then select no node. */
  readonly daemonSets = once(async () =>
    (await this.cluster.list(DAEMON_SETS)).filter(({ status }) => status?.desiredNumberScheduled),
  );

  readonly podsBesideDns = once(() => this.podsIn(this.installation.cluster.dns.namespace));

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
