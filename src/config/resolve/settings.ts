// A caller's settings: the built-in values under its layers, and the checks that need the merged whole.
import { describeNetwork, excessOver } from '../../core/hosts.js';
import { QUEUE_NAME } from '../../core/labels.js';
import { millisOf } from '../../core/quantity.js';
import { queueSchema, retentionSchema, settingsSchema } from '../../core/schema/caller-settings.js';
import { withDefaults } from '../../core/schema/keys.js';
import { sortedEntries } from '../../core/text.js';
import type { Apps, ArtifactStore, CallerSettings, Naming, Queue } from '../model.js';
import { refuseWrongCase, resolveAccess, resolveServer } from './access.js';
import { deniedRanges } from './caller-network.js';
import { hasFamilyOf, hasHammerkitForm } from './cluster.js';
import { resolveExceptions } from './exceptions.js';
import type { Layers } from './layers.js';
import { refuseReservedKeys } from './metadata.js';
import { takesScope } from './pod-quota.js';
import { checkRequests, NO_RESOURCES } from './resources.js';

export function resolveSettings(layers: Layers, naming: Naming): CallerSettings {
  const { merged, at } = layers;
  const { cluster } = naming;
  const filled = withDefaults(settingsSchema, merged);
  const dns = merged.dns === undefined && hasHammerkitForm(cluster) ? 'any' : filled.dns;
  const isRoutable = (cidr: string, ...path: string[]): boolean => {
    if (hasFamilyOf(cluster, cidr)) return true;
    const problem = `${cidr} is in an address family that ipFamilies does not list`;
    // Clusters of different families may share their callers, so a stated family only gives a warning. If IPv4 is
    // merely the default, the user has probably forgotten ipFamilies.
    if (naming.statesFamilies)
      at(...path).warn(`${problem}, so it stays closed; add the family to ipFamilies, or remove the range`);
    else at(...path).report(`${problem}; write ipFamilies: [IPv4, IPv6] in paddock.yaml, or remove it`);
    return false;
  };
  const exceptions = resolveExceptions(layers, naming);
  const settings: CallerSettings = {
    ...filled,
    defaultResources: { ...NO_RESOURCES, ...merged.defaultResources },
    deniedEgress: deniedRanges(merged, cluster),
    ...exceptions,
    allowedEgress: exceptions.allowedEgress.filter(({ cidr, name }) => isRoutable(cidr, 'allowedEgress', name)),
    dns: typeof dns === 'string' ? dns : dns.filter((cidr) => isRoutable(cidr, 'dns')),
    access: resolveAccess(layers),
    server: resolveServer(layers),
    apps: resolveApps(layers),
    queue: resolveQueue(layers),
    retention: withDefaults(retentionSchema, merged.retention),
    accounts: sortedEntries(merged.accounts ?? {}).map(([name, { annotations = {} }]) => ({ name, annotations })),
    artifactStore: resolveArtifactStore(layers),
    imagePullSecrets: [...new Set(filled.imagePullSecrets)],
    profiles: merged.profiles ?? [],
    overrides: layers.overrides,
  };
  checkSettings(settings, layers, naming);
  return settings;
}

function resolveApps({ merged: { apps }, at }: Layers): Apps | undefined {
  if (apps?.repos?.length) return { repos: apps.repos, groups: apps.groups ?? [] };
  if (apps) at('apps', 'repos').report('names no repository; add one such as https://git.example.com/team/*');
  return undefined;
}

function resolveArtifactStore({ merged: { artifactStore }, at }: Layers): ArtifactStore | undefined {
  if (artifactStore?.url !== undefined) return { ...artifactStore, url: artifactStore.url.replace(/\/$/, '') };
  if (artifactStore) at('artifactStore', 'url').report('is missing; add one such as s3://bucket/prefix');
  return undefined;
}

function checkSettings(settings: CallerSettings, layers: Layers, naming: Naming): void {
  const { merged, at } = layers;
  const { defaultNetwork, maxNetwork, volumeSize, maxVolumeSize } = settings;
  refuseReservedKeys(settings, naming, at);
  for (const account of settings.accounts) {
    refuseReservedKeys(account, naming, (...path) => at('accounts', account.name, ...path));
  }
  if (merged.runRole) refuseWrongCase(merged.runRole, at('runRole'));
  checkRequests(settings.defaultResources, NO_RESOURCES, (...path) => at('defaultResources', ...path));

  const [accounts, mostAccounts] = [settings.accounts.length + 2, settings.quota['count/serviceaccounts']];
  if (mostAccounts !== undefined && millisOf(mostAccounts) < BigInt(accounts) * 1000n) {
    at('quota', 'count/serviceaccounts').report(
      `${mostAccounts} is fewer than the namespace's ${accounts} accounts; raise it`,
    );
  }

  const excess = merged.defaultNetwork && excessOver(defaultNetwork, maxNetwork);
  if (excess) {
    at('defaultNetwork').report(`asks for ${excess}, beyond maxNetwork (${describeNetwork(maxNetwork)}); narrow it`);
  }
  if (merged.volumeSize && layers.isValid('maxVolumeSize') && millisOf(volumeSize) > millisOf(maxVolumeSize)) {
    at('volumeSize').report(`${volumeSize} is above maxVolumeSize, ${maxVolumeSize}; lower it, or raise maxVolumeSize`);
  }
}

function resolveQueue({ merged: { queue, server, quota = {}, podLabels = {} }, at }: Layers): Queue | undefined {
  if (!queue) return undefined;
  const { clusterQueue, maxWaiting } = withDefaults(queueSchema, queue);
  if (server)
    at('queue').report(
      'cannot be used with server, whose pods would be neither queued nor limited by the quota; remove queue or server',
    );
  if (QUEUE_NAME in podLabels)
    at('podLabels', QUEUE_NAME).report(
      'this label would make Kueue queue the egress proxies and shared services too; remove it',
    );
  for (const key of Object.keys(quota).filter((each) => !takesScope(each))) {
    at('quota', key).report(
      'would count the tasks that wait in Kueue, and could leave no room for an egress proxy; set this key to null, and set the limit in the ClusterQueue',
    );
  }
  if (clusterQueue !== undefined) return { clusterQueue, maxWaiting };
  at('queue', 'clusterQueue').report('is missing; add it');
  return undefined;
}
