// What changes in the folders of one caller. identity.ts reports that a caller is added or removed.
import { FOLDERS } from '../../core/folders.js';
import type { LabelKeys } from '../../core/labels.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import type { CallerOutput } from '../../manifests/output.js';
import { halvesIn } from '../fence/caller-links.js';
import { policiesOf } from '../fence/pod-classes.js';
import { linkOf } from '../fence/service-links.js';
import type { Policy } from '../network/policy.js';
import { misplacement } from '../verify/placement.js';
import { accountChanges, bindingChanges, otherBindingEdits } from './access.js';
import type { Change } from './change.js';
import { type CallerPair, type Context, isNewCaller, isRemovedCaller, nameOf } from './context.js';
import { editsOutside } from './edits.js';
import { withoutLabels } from './labels.js';
import { namespaceChanges } from './namespace.js';
import {
  contentOf,
  editsNotInterpreted,
  isProxyPart,
  isServicePart,
  objectNotInterpreted,
  type Pair,
  pairsOf,
} from './pairs.js';
import { addedOrRemovedProxies, allowListChanges, proxyChanges } from './proxies.js';
import { limitRangeChanges, quotaChanges } from './quotas.js';
import { reservedSecretChanges } from './run-settings.js';
import { runChanges } from './runs.js';
import { scheduleChanges } from './schedules.js';
import { otherServiceEdits, serviceChanges } from './service-changes.js';
import { claimChanges, ownObjectChanges } from './storage.js';

const RUN_PARTS: readonly unknown[] = [FOLDERS.runs.holds.job, FOLDERS.runs.holds.workspace];

export function callerChanges(caller: CallerPair, context: Context): Change[] {
  const { before, after } = caller;
  const { installation, network, roles } = context;
  const { keys } = installation;
  const [added, removed] = [isNewCaller(caller), isRemovedCaller(caller)];
  const { rest: pairs, changes: ofLabels } = withoutLabels(
    pairsOf(before.manifests, after.manifests).flatMap((pair) => withoutNewName(pair, after.name, keys)),
    context,
  );
  const isForeign = ({ manifest }: Pair): boolean =>
    !contentOf(manifest, keys) || misplacement(manifest, installation) !== undefined;
  const isOfRun = ({ manifest }: Pair): boolean => RUN_PARTS.includes(contentOf(manifest, keys));
  // A new caller's folder is reported as one entry. A removed caller's fence stays on the cluster, so it does not change.
  const isReportedElsewhere = ({ location, manifest: { type } }: Pair): boolean =>
    location.part === 'callers' && (added || (removed && type !== TYPES.account));
  const own = pairs.filter((pair) => !isForeign(pair) && !isReportedElsewhere(pair));
  const prunerBindings = [installation.names.pruner, installation.names.prunerSecrets];
  const bindings = ({ manifests }: CallerOutput): Manifest[] =>
    ofType(manifests, TYPES.roleBinding).filter(
      (binding) => !misplacement(binding, installation) && !(removed && prunerBindings.includes(binding.name)),
    );
  const otherPolicies = (side: CallerOutput): Policy[] =>
    policiesOf(side).filter((policy) => !linkOf(policy, keys) && !halvesIn(policy, installation));

  return [
    ...ofLabels,
    ...pairs
      .filter(isForeign)
      .flatMap((pair) =>
        pair.location.part === 'objects'
          ? ownObjectChanges(pair, context)
          : objectNotInterpreted(pair, contentOf(pair.manifest, keys)),
      ),
    ...(added || removed
      ? []
      : network.between(otherPolicies(before), otherPolicies(after), addedOrRemovedProxies(before, after))),
    ...serviceChanges(caller, context),
    ...reservedSecretChanges(caller, keys),
    ...allowListChanges(before, after, keys),
    ...(added || !pairs.some(({ manifest }) => manifest.type === TYPES.roleBinding)
      ? []
      : bindingChanges(bindings(before), bindings(after), roles)),
    ...runChanges(own.filter(isOfRun), caller, context),
    ...own.filter((pair) => !isOfRun(pair)).flatMap((pair) => objectChanges(pair, caller, context)),
  ];
}

/** The label with the caller's name follows that name, which is reported once. */
function withoutNewName(pair: Pair, name: string, keys: LabelKeys): Pair[] {
  const edits = pair.edits.filter(
    ({ path, after }) => !(path.at(-2) === 'labels' && path.at(-1) === keys.callerName && after === name),
  );
  return edits.length > 0 || pair.edits.length === 0 ? [{ ...pair, edits }] : [];
}

function objectChanges(pair: Pair, caller: CallerPair, context: Context): Change[] {
  const { keys } = context.installation;
  switch (pair.manifest.type) {
    case TYPES.namespace:
      return pair.before && pair.after ? namespaceChanges(pair, context) : [objectNotInterpreted(pair)];
    case TYPES.policy:
      return editsNotInterpreted(pair, editsOutside(pair.edits, ['spec'], ['metadata', 'annotations', keys.rules]));
    case TYPES.quota:
      return quotaChanges(pair, caller, context.installation);
    case TYPES.limitRange:
      return limitRangeChanges(pair);
    case TYPES.roleBinding:
      return otherBindingEdits(pair);
    case TYPES.account:
      return accountChanges(pair);
    case TYPES.cronJob:
      return scheduleChanges(pair, caller, context);
  }
  const content = contentOf(pair.manifest, keys);
  if (content === FOLDERS.shared.holds.keptClaim)
    return claimChanges(pair, nameOf(caller), caller.after.namespaceObject, keys);
  if (isServicePart(content)) return otherServiceEdits(pair, caller, keys);
  return isProxyPart(content) ? proxyChanges(pair, caller, context) : [objectNotInterpreted(pair, content)];
}
