// Shared services: who reaches them, and what they can reach.
import { unique } from '../../core/collections.js';
import type { LabelKeys } from '../../core/labels.js';
import { TYPES } from '../../manifests/manifest.js';
import type { CallerOutput } from '../../manifests/output.js';
import { type ManifestPod, secretsIn } from '../../manifests/workloads.js';
import { describeHosts, portWords } from '../fence/describe.js';
import { policiesOf } from '../fence/pod-classes.js';
import { indirectEgressOf, linkOf, portsOf, serviceNameOf, servicesOf } from '../fence/service-links.js';
import { ANY_HOST, hostsBeyond, hostsOf } from '../fence/squid.js';
import { subtract, union } from '../network/intervals.js';
import { DIRECTIONS } from '../network/policy.js';
import type { Ports } from '../network/ports.js';
import { joined, listed, type Phrase, say } from '../phrase.js';
import type { Area, Change, Effect } from './change.js';
import { type CallerPair, type Context, nameOf } from './context.js';
import { editsBetween, editsOutside, isUnder } from './edits.js';
import { editsNotInterpreted, objectNotInterpreted, type Pair } from './pairs.js';
import { taskEditOf } from './task-keys.js';
import { describeReach } from './tasks.js';

const TEMPLATE = ['spec', 'template'];

export function serviceChanges(caller: CallerPair, context: Context): Change[] {
  const { keys } = context.installation;
  const [was, is] = [servicesOf(caller.before, keys), servicesOf(caller.after, keys)];
  const linked = [caller.before, caller.after].flatMap(policiesOf).flatMap((each) => linkOf(each, keys)?.service ?? []);
  const changes = unique([...was.keys(), ...is.keys(), ...linked]).flatMap((name): Change[] => {
    const [before, after] = [was.get(name), is.get(name)];
    if (before && !after) {
      const text = say`services leave git, and stop; running tasks that use them lose their connections`;
      return [{ area: 'run', effect: 'destroy', text, details: [say`${`${nameOf(caller)}/${name}`}`] }];
    }
    if (after && !before) {
      const text = say`services are added, which each run of the caller may use`;
      return [
        { area: 'network', effect: 'widen', text, details: [describeService(name, after, caller.after, context)] },
      ];
    }
    return [
      ...portChanges(name, caller, keys),
      ...(before && after ? podChanges(name, before, after, caller, context) : []),
    ];
  });
  return [...changes, ...newIndirectEgress(caller, keys)];
}

function describeService(name: string, pod: ManifestPod, caller: CallerOutput, context: Context): Phrase {
  const hosts = hostsOf(pod, caller, context.installation.keys);
  const kind = hosts.length === 0 ? say`no outbound` : hosts.includes(ANY_HOST) ? say`an open` : say`a limited`;
  const network = say`${portWords(portsOf(pod))}; ${kind} network`;
  return say`${`${caller.name}/${name}`} (${joined([network, ...describeReach([pod], caller, context)], '; ')})`;
}

/** The policies that join a service to its tasks are left out of the comparison of all others. */
function portChanges(service: string, { before, after }: CallerPair, keys: LabelKeys): Change[] {
  const onlyIn = (own: CallerOutput, other: CallerOutput): Ports =>
    union(
      ...DIRECTIONS.map((direction) => {
        const opened = (side: CallerOutput): Ports => {
          const links = policiesOf(side).flatMap((policy) => linkOf(policy, keys) ?? []);
          return union(
            ...links
              .filter((each) => each.service === service && each.direction === direction)
              .map(({ ports }) => ports),
          );
        };
        return subtract(opened(own), opened(other));
      }),
    );
  const change = (effect: Effect, verb: Phrase, ports: Ports): Change[] => {
    const text = say`tasks that use the service ${service} ${verb} reach it on ${portWords(ports)}`;
    return ports.length > 0 ? [{ area: 'network', effect, text }] : [];
  };
  return [
    ...change('widen', say`can now`, onlyIn(after, before)),
    ...change('narrow', say`can no longer`, onlyIn(before, after)),
  ];
}

function podChanges(
  name: string,
  before: ManifestPod,
  after: ManifestPod,
  caller: CallerPair,
  context: Context,
): Change[] {
  const { keys } = context.installation;
  const edits = editsBetween(before.manifest.body, after.manifest.body).filter((edit) => isUnder(edit, ...TEMPLATE));
  if (edits.length === 0) return [];
  const edited = taskEditOf([{ pod: before }, { pod: after }], edits, caller, keys);
  const claimsOf = ({ volumes }: ManifestPod): string[] => volumes.flatMap(({ claimName }) => claimName ?? []);
  const meetsData = edited.keys.includes('image') && claimsOf(after).some((claim) => claimsOf(before).includes(claim));
  const restart: Change = meetsData
    ? {
        area: 'storage',
        effect: 'neutral',
        section: 'newImage',
        text: say`the service ${name} restarts with its new ${edited.text} on the data that it has kept; check that the new image can read that data, and that you have a backup`,
      }
    : {
        area: 'run',
        effect: 'neutral',
        text: say`services restart with their new ${edited.text}, and lose their connections and all data outside their claims`,
        details: [describeService(name, after, caller.after, context)],
      };
  const [had, has] = [hostsOf(before, caller.before, keys), hostsOf(after, caller.after, keys)];
  const [gained, lost] = [hostsBeyond(has, had), hostsBeyond(had, has)];
  // No ceiling binds a service's Secrets.
  const secrets = unique(secretsIn(after.spec)).filter((secret) => !secretsIn(before.spec).includes(secret));
  const change = (area: Area, effect: Effect, items: readonly string[], text: Phrase): Change[] =>
    items.length > 0 ? [{ area, effect, text: say`the service ${name} ${text}` }] : [];
  return [
    restart,
    ...change('network', 'widen', gained, say`can now reach ${describeHosts(gained)}`),
    ...change('network', 'narrow', lost, say`can no longer reach ${describeHosts(lost)}`),
    ...change('access', 'widen', secrets, say`gains Secrets: ${listed(secrets)}`),
  ];
}

function newIndirectEgress(caller: CallerPair, keys: LabelKeys): Change[] {
  const known = new Map(
    indirectEgressOf(caller.before, keys).map(({ task, service, hosts }) => [`${task} ${service}`, hosts]),
  );
  return indirectEgressOf(caller.after, keys).flatMap(({ task, service, hosts }): Change[] => {
    const gained = hostsBeyond(hosts, known.get(`${task} ${service}`) ?? []);
    const text = say`limited tasks use the service ${service}, which reaches ${describeHosts(gained)} and can pass on what they send`;
    const details = [say`${`${nameOf(caller)}/${task}`}`];
    return gained.length > 0 ? [{ area: 'network', effect: 'widen', text, details }] : [];
  });
}

/** The edits that `serviceChanges` does not report. A Service's spec is left out, since verify checks it against its pod. */
export function otherServiceEdits(pair: Pair, caller: CallerPair, keys: LabelKeys): Change[] {
  const { before, after, manifest, edits } = pair;
  const name = serviceNameOf(manifest, keys);
  if (name === undefined) return [objectNotInterpreted(pair)];
  if (before && after)
    return editsNotInterpreted(pair, editsOutside(edits, manifest.type === TYPES.service ? ['spec'] : TEMPLATE));
  const goesWithItsPod = !servicesOf(before ? caller.after : caller.before, keys).has(name);
  return goesWithItsPod ? [] : [objectNotInterpreted(pair)];
}
