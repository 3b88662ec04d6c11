import { at, canonical } from '../../core/fields.js';
import { ofType, TYPES } from '../../manifests/manifest.js';
import { type OutputNames, runSettingsOf } from '../../manifests/output.js';
import { servicesOf } from '../fence/service-links.js';
import { type Phrase, say } from '../phrase.js';
import type { Change, Effect } from './change.js';
import type { CallerPair } from './context.js';
import { describeEdit, type Edit, editsBetween, millisIn } from './edits.js';
import { editsNotInterpreted, type Pair, titleOf } from './pairs.js';

/** Whether a limit widens or narrows; a missing limit is the widest. Undefined if a value cannot be read. */
export function directionOf(
  { before, after }: Edit,
  amountOf: (value: unknown) => bigint | number | undefined,
): Effect | undefined {
  const [was, is] = [before, after].map((value) => (value === undefined ? Infinity : amountOf(value)));
  if (was === undefined || is === undefined) return undefined;
  return is > was ? 'widen' : 'narrow';
}

export function quotaChanges(pair: Pair, caller: CallerPair, naming: OutputNames): Change[] {
  const { before, after, manifest } = pair;
  const hard = ['spec', 'hard'];
  const edits = before && after ? pair.edits : editsBetween(at(before?.body, ...hard), at(after?.body, ...hard), hard);
  return edits.flatMap((edit) => {
    const [spec, map, resource = ''] = edit.path;
    const isLimit = spec === 'spec' && map === 'hard' && edit.path.length === 3;
    const effect = isLimit ? directionOf(edit, millisIn) : undefined;
    if (effect && manifest.name === naming.names.runningQuota) return shareChanges(edit, effect, caller, naming);
    const key = say`${`quota.${resource}`}`;
    const where =
      manifest.name === naming.names.helpersQuota ? say` of services and proxies` : say` in ${titleOf(pair)}`;
    return limitChange(pair, edit, manifest.name === naming.names.quota ? key : say`${key}${where}`, effect);
  });
}

/** The quota of the tasks holds `maxRunningTasks`, and what the shared services leave of the caller's quota. */
function shareChanges(
  edit: Edit,
  effect: Effect,
  { before, after }: CallerPair,
  { names, keys }: OutputNames,
): Change[] {
  const resource = edit.path[2] ?? '';
  const [was, is] = [before, after].map(({ manifests }) =>
    millisIn(at(ofType(manifests, TYPES.quota).findLast(({ name }) => name === names.quota)?.body, ...edit.path)),
  );
  const services = [before, after].map((side) => [...servicesOf(side, keys).values()].map(({ spec }) => spec));
  if (resource === 'pods') {
    const isQueued = [before, after].some(({ namespaceObject }) => at(runSettingsOf(namespaceObject, keys), 'queue'));
    const isOwn = !isQueued && ((was ?? is) === undefined || services.flat().length === 0);
    const subject = isOwn ? say`${'maxRunningTasks'}` : say`the number of tasks that have a pod at one time`;
    return [{ area: 'quota', effect, text: describeEdit(edit, subject) }];
  }
  const [had, has] = [edit.before, edit.after].map(millisIn);
  const isSet = was !== undefined && is !== undefined && had !== undefined && has !== undefined;
  if (isSet && is - was === has - had) return [];
  // Room then only moves between the tasks and the services, within a quota that is reported by itself.
  const isMove = is !== undefined && canonical(services[0]) !== canonical(services[1]);
  const text = describeEdit(edit, say`the tasks' share of ${`quota.${resource}`}`);
  return [{ area: 'quota', effect: isMove && effect === 'widen' ? 'neutral' : effect, text }];
}

const DEFAULTS = new Map([
  ['default', 'defaultResources.limits'],
  ['defaultRequest', 'defaultResources.requests'],
]);

export function limitRangeChanges(pair: Pair): Change[] {
  const { before, after } = pair;
  const bare = { spec: { limits: [{ type: 'Container' }] } };
  const specOf = (body: unknown): unknown => (body ? { spec: at(body, 'spec') } : bare);
  const edits = before && after ? pair.edits : editsBetween(specOf(before?.body), specOf(after?.body));
  return edits.flatMap((edit) => {
    const [spec, , , map = '', resource = ''] = edit.path;
    const name = spec === 'spec' && edit.path.length === 5 ? DEFAULTS.get(map) : undefined;
    const direction = name ? directionOf(edit, millisIn) : undefined;
    // A request reserves room, and allows nothing.
    const effect = direction && map === 'defaultRequest' ? 'neutral' : direction;
    return limitChange(pair, edit, say`${`${name}.${resource}`}`, effect);
  });
}

function limitChange(pair: Pair, edit: Edit, what: Phrase, effect: Effect | undefined): Change[] {
  if (!effect) return editsNotInterpreted(pair, [edit]);
  return [{ area: 'quota', effect, text: describeEdit(edit, what) }];
}
