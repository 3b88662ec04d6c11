// A task's checkout and artifacts, within its caller's limits and its own network.
import { excessOver, isOpen } from '../../core/hosts.js';
import { matchesRepository, parseRepository, type GitUrl } from '../../core/repositories.js';
import { withDefaults } from '../../core/schema/keys.js';
import type { TaskInput } from '../../core/schema/run.js';
import { artifactsSchema, checkoutSchema } from '../../core/schema/transfers.js';
import type { Artifacts, Caller, Checkout, Network } from '../model.js';
import type { Place } from '../place.js';
import { checkSecret, listed } from './ceilings.js';

export function resolveCheckout(
  { checkout }: TaskInput,
  caller: Caller,
  network: Network,
  place: Place,
): Checkout | undefined {
  if (!checkout) return undefined;
  const { repo, secret } = checkout;
  const { name, allowedRepos } = caller;
  if (allowedRepos && !allowedRepos.some((pattern) => matchesRepository(pattern, repo))) {
    place
      .at('repo')
      .report(
        `${repo} is not among ${name}'s allowedRepos (${listed(allowedRepos)}); use one of those, or add it to allowedRepos`,
      );
  }
  const { scheme, host, port } = parseRepository(repo) as GitUrl;
  if (secret !== undefined) checkSecret(secret, caller, place.at('secret'));
  else if (scheme === 'ssh')
    place.at('secret').report('is missing; ssh needs a Secret with ssh-privatekey and known_hosts');
  if (scheme === 'git' && typeof network === 'object')
    place.at('repo').report('git:// cannot go through the egress proxy; use https or ssh');
  else checkReach(host, port, network, place.at('repo'));
  return withDefaults(checkoutSchema, checkout);
}

export function resolveArtifacts(
  { artifacts }: TaskInput,
  { name, artifactStore }: Caller,
  network: Network,
  place: Place,
): Artifacts | undefined {
  if (!artifacts) return undefined;
  if (!artifactStore) {
    place.report(`${name} has no artifactStore; add one to its settings`);
    return undefined;
  }
  if (artifactStore.endpoint !== undefined) {
    const { hostname, port, protocol } = new URL(artifactStore.endpoint);
    checkReach(hostname, Number(port) || (protocol === 'http:' ? 80 : 443), network, place);
  } else if (!isOpen(network)) {
    place.report(
      `a task with a limited network must allow the store's host; set endpoint in ${name}'s artifactStore, and allow it`,
    );
  }
  const { paths, optional, when } = withDefaults(artifactsSchema, artifacts);
  const patterns = (leftOut: boolean): string[] => [
    ...new Set(paths.filter(({ leavesOut }) => leavesOut === leftOut).map(({ pattern }) => pattern)),
  ];
  return { paths: patterns(false), excluded: patterns(true), optional, when, store: artifactStore };
}

function checkReach(host: string, port: number, network: Network, place: Place): void {
  if (!excessOver({ allow: [`${host}:${port}`] }, network)) return;
  const entry = port === 80 || port === 443 ? host : `${host}:${port}`;
  place.report(`the task's network does not reach ${entry}; add it to network.allow`);
}
