// Expected edits to the pods of the proxies, the canary and the pruner: those from an upgrade or a setting.
import { GATE_CONTAINER } from '../../core/containers.js';
import { at, canonical, listAt } from '../../core/fields.js';
import { type Phrase, say } from '../phrase.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { type Edit, formatPath } from './edits.js';
import { labelChange } from './labels.js';

const NOBODY = 65_534;
/** The default image of an earlier release was the same version of BusyBox, linked dynamically. */
export function isStaticBuildOf(before: unknown, after: unknown): boolean {
  return typeof before === 'string' && /(?:^|\/)busybox:[\d.]+$/.test(before) && after === `${before}-musl`;
}

function differsInDns(...commands: unknown[]): boolean {
  const [one, other] = commands.map((command) => canonical(listAt(command).filter((word) => word !== '--dns')));
  return one === other;
}

/** Undefined for any other edit. */
export function helperPodChanges(edit: Edit, context: Context): Change[] | undefined {
  const [{ path, before, after }, { platformSettings, isUpgrade }] = [edit, context];
  if (!/^spec\.(?:jobTemplate\.spec\.)?template\./.test(formatPath(path))) return undefined;
  const inPod = path.slice(path.indexOf('template') + 1);
  const change = (text: Phrase): Change[] => [
    { area: 'platform', effect: 'neutral', text: say`Paddock's own pods ${text}` },
  ];
  if (inPod[0] === 'metadata' && inPod.length === 3) {
    const { effect, text } = labelChange('platform', edit, context, say`${inPod[2] ?? ''}`);
    return effect === 'neutral' ? change(say`restart, since ${text}`) : undefined;
  }
  if (isUpgrade && formatPath(inPod).startsWith(`spec.initContainers[${GATE_CONTAINER}].command`))
    return change(say`get the gate of this release`);
  if (formatPath(inPod) === `spec.initContainers[${GATE_CONTAINER}].command` && differsInDns(before, after))
    return change(say`change the DNS check in their gate, to match the caller's ${'dns'}`);
  if (inPod.at(-1) === 'image' && isStaticBuildOf(before, after))
    return change(say`run the static build of their BusyBox`);
  if (!/\]\.securityContext\.runAs(?:User|Group)$/.test(formatPath(inPod))) return undefined;
  if (before === undefined && after === NOBODY) return change(say`run as the user ${NOBODY}`);
  const isAssigned = after === undefined && at(platformSettings, 'cluster', 'userIds') === 'assigned';
  return isAssigned ? change(say`run as the user that the cluster assigns`) : undefined;
}
