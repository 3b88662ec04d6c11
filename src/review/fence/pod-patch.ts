// A pool's podPatch is the operator's own decision, so it is taken off a pod before the pod is checked.
import { isDeepStrictEqual } from 'node:util';
import { GATE_CONTAINER } from '../../core/containers.js';
import { at, fieldsAt, isFields, listAt } from '../../core/fields.js';
import { type Container, readPodSpec } from '../../manifests/pod.js';
import type { ManifestPod } from '../../manifests/workloads.js';

/** Undefined if the pod lacks a part of the patch, since that part may be what confines it. */
export function withoutPatch(pod: ManifestPod, patch: unknown): ManifestPod | undefined {
  if (patch === undefined) return pod;
  const { containers, ...ofPod } = fieldsAt(patch);
  if (!includes(pod.spec, ofPod)) return undefined;
  const unpatched = ({ name, fields }: Container): unknown =>
    name === GATE_CONTAINER ? fields : without(fields, at(containers, '*'));
  const spec = {
    ...fieldsAt(without(pod.spec, ofPod)),
    initContainers: pod.initContainers.map(unpatched),
    containers: pod.containers.map(unpatched),
  };
  return { ...pod, ...readPodSpec(spec) };
}

function isAmong(item: unknown, list: unknown): boolean {
  return listAt(list).some((each) => isDeepStrictEqual(each, item));
}

function includes(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part)) return part.every((item) => isAmong(item, whole));
  // A pod keeps a grace period that is longer than the patch's.
  if (typeof whole === 'number' && typeof part === 'number') return whole >= part;
  return isFields(part)
    ? Object.entries(part).every(([key, value]) => includes(at(whole, key), value))
    : whole === part;
}

/** Undefined if `part` is all of `whole`. */
function without(whole: unknown, part: unknown): unknown {
  if (isDeepStrictEqual(whole, part)) return undefined;
  if (Array.isArray(whole)) return whole.filter((item) => !isAmong(item, part));
  if (!isFields(whole) || !isFields(part)) return whole;
  const rest = Object.entries(whole).map(([key, value]) => [key, without(value, at(part, key))] as const);
  return Object.fromEntries(rest.filter(([, value]) => value !== undefined));
}
