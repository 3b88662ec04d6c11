// A pod template as typed values. A manifest may hold anything, so what is missing or of another type reads as empty.
// Each part keeps its `fields` as they were written, for checks that must see every one of them.
import { at, type Fields, fieldsAt, listAt, textAt, textOf, textsAt } from '../core/fields.js';

export type Labels = ReadonlyMap<string, string>;

export interface Variable {
  readonly name: string;
  /** Unset where it comes from `valueFrom`. */
  readonly value: string | undefined;
  readonly fields: Fields;
}

export interface VolumeMount {
  readonly name: string;
  readonly mountPath: string;
  readonly fields: Fields;
}

export interface Container {
  readonly name: string;
  readonly image: string | undefined;
  readonly command: readonly string[];
  readonly args: readonly string[];
  readonly env: readonly Variable[];
  readonly volumeMounts: readonly VolumeMount[];
  readonly ports: readonly { readonly name: string | undefined; readonly protocol: string; readonly port: number }[];
  /** Whether it has a `restartPolicy`, so that the next container does not wait for its end. */
  readonly isSidecar: boolean;
  readonly fields: Fields;
}

export interface Volume {
  readonly name: string;
  readonly claimName: string | undefined;
  /** Of each service account token in it. A token for the API server has none. */
  readonly tokenAudiences: readonly (string | undefined)[];
  readonly fields: Fields;
}

export interface PodSpec {
  readonly initContainers: readonly Container[];
  readonly containers: readonly Container[];
  /** Both lists, in the order in which they start. */
  readonly allContainers: readonly Container[];
  readonly volumes: readonly Volume[];
  readonly serviceAccountName: string | undefined;
  readonly activeDeadlineSeconds: number | undefined;
  /** As it was written. */
  readonly spec: Fields;
}

export interface PodTemplate extends PodSpec {
  readonly labels: Labels;
  readonly annotations: Labels;
}

export function readPodTemplate(template: unknown): PodTemplate {
  return {
    labels: metadataMap(template, 'labels'),
    annotations: metadataMap(template, 'annotations'),
    ...readPodSpec(fieldsAt(template, 'spec')),
  };
}

/** To the API server, a null value is empty text. */
export function metadataMap(object: unknown, key: 'labels' | 'annotations'): Map<string, string> {
  const entries = Object.entries(fieldsAt(object, 'metadata', key));
  return new Map(entries.map(([name, value]) => [name, textOf(value ?? '')]));
}

export function readPodSpec(spec: Fields): PodSpec {
  const initContainers = listAt(spec, 'initContainers').map(readContainer);
  const containers = listAt(spec, 'containers').map(readContainer);
  const deadline = at(spec, 'activeDeadlineSeconds');
  return {
    initContainers,
    containers,
    allContainers: [...initContainers, ...containers],
    volumes: listAt(spec, 'volumes').map(readVolume),
    // The API server still takes the field's old name.
    serviceAccountName: textAt(spec, 'serviceAccountName') || textAt(spec, 'serviceAccount'),
    activeDeadlineSeconds: typeof deadline === 'number' ? deadline : undefined,
    spec,
  };
}

function named(value: unknown): { name: string; fields: Fields } {
  return { name: textAt(value, 'name') ?? '', fields: fieldsAt(value) };
}

function readContainer(container: unknown): Container {
  return {
    ...named(container),
    image: textAt(container, 'image'),
    command: textsAt(container, 'command'),
    args: textsAt(container, 'args'),
    env: listAt(container, 'env').map((variable) => ({ ...named(variable), value: textAt(variable, 'value') })),
    volumeMounts: listAt(container, 'volumeMounts').map((mount) => ({
      ...named(mount),
      mountPath: textAt(mount, 'mountPath') ?? '',
    })),
    ports: listAt(container, 'ports')
      .map((port) => ({
        name: textAt(port, 'name'),
        protocol: textAt(port, 'protocol') ?? 'TCP',
        port: Number(at(port, 'containerPort')),
      }))
      .filter(({ port }) => Number.isInteger(port)),
    isSidecar: at(container, 'restartPolicy') !== undefined,
  };
}

function readVolume(volume: unknown): Volume {
  const tokens = listAt(volume, 'projected', 'sources').flatMap((source) => at(source, 'serviceAccountToken') ?? []);
  return {
    ...named(volume),
    claimName: textAt(volume, 'persistentVolumeClaim', 'claimName'),
    tokenAudiences: tokens.map((token) => textAt(token, 'audience')),
  };
}

/** Of several variables with one name, the last counts. */
export function variableOf({ env }: Container, name: string): string | undefined {
  return env.findLast((variable) => variable.name === name)?.value;
}

/** The containers or volumes whose names start in this way. */
export function withPrefix<Item extends { readonly name: string }>(items: readonly Item[], prefix: string): Item[] {
  return items.filter(({ name }) => name.startsWith(prefix));
}
