// Defaults, profiles and a caller, laid over one another.
import { isDeepStrictEqual } from 'node:util';
import { isFields } from '../../core/fields.js';
import type { MergedSettings, SettingsLayer } from '../../core/schema/caller-settings.js';
import { nearest } from '../../core/suggest.js';
import { valueAt, type ParsedFields } from '../parse.js';
import { Place, type Path } from '../place.js';

export interface Layer extends ParsedFields<SettingsLayer> {
  readonly place: Place;
}

const IDENTITY = ['issuer', 'subject', 'namespace', 'profiles'];

export class Layers {
  /** Maps merge by key, lists replace, and `null` removes. Only `extraDeniedEgress` adds up. */
  readonly merged: MergedSettings;
  /** The settings that the caller's own layers change. */
  readonly overrides: readonly string[];

  /** The last `ownCount` layers are the caller's own: one from each config folder that names it. */
  constructor(
    private readonly layers: readonly Layer[],
    ownCount = 1,
  ) {
    let [below, merged]: [MergedSettings, MergedSettings] = [{}, {}];
    for (const layer of layers) {
      if (layer === layers.at(-ownCount)) below = merged;
      refuseMisspeltRemovals(merged, layer);
      merged = overlay(merged, withInheritedDenials(layer.value, merged)) as MergedSettings;
    }
    // If one layer's value was refused, checking what the other layers say of that setting would give false errors.
    for (const { refused } of layers) for (const key of refused) Reflect.deleteProperty(merged, key);
    this.merged = merged;
    this.overrides = [...new Set(layers.slice(-ownCount).flatMap(({ value }) => Object.keys(value)))]
      .filter((key) => !IDENTITY.includes(key) && !isDeepStrictEqual(valueAt(below, [key]), valueAt(merged, [key])))
      .sort();
  }

  /** If a layer had a refused key, a setting may be missing from the merge although the user wrote it. */
  get allValid(): boolean {
    return this.layers.every(({ refused }) => refused.size === 0);
  }

  isValid(key: string): boolean {
    return this.layers.every(({ refused }) => !refused.has(key) && !refused.has('*'));
  }

  /** Where a merged value comes from: the last layer that has the path, or else the longest start of the path. */
  readonly at = (...path: Path): Place => {
    for (let length = path.length; length > 0; length--) {
      const layer = this.layers.findLast(({ value }) => valueAt(value, path.slice(0, length)) !== undefined);
      if (layer) return layer.place.at(...path);
    }
    return (this.layers.at(-1) as Layer).place.at(...path);
  };

  /** The merged settings as one source. */
  get place(): Place {
    const { source, problems } = this.at();
    return new Place({ file: source.file, locate: (path) => this.at(...path).position }, problems);
  }
}

/** A misspelt `name: null` would leave the inherited entry in force, while its author thinks that it is gone. */
function refuseMisspeltRemovals(below: MergedSettings, { value, place }: Layer): void {
  for (const setting of ['access', 'allowedEgress', 'allowedIngress'] as const) {
    for (const [name, entry] of Object.entries(value[setting] ?? {})) {
      const inheritedNames = entry === null ? Object.keys(below[setting] ?? {}) : [];
      const meant = inheritedNames.includes(name) ? undefined : nearest(name, inheritedNames);
      if (meant)
        place
          .at(setting, name)
          .report(`null removes nothing, since no such entry is inherited; did you mean ${meant}?`);
    }
  }
}

function withInheritedDenials(layer: Layer['value'], { extraDeniedEgress: below }: MergedSettings): Layer['value'] {
  const own = layer.extraDeniedEgress;
  return below && own ? { ...layer, extraDeniedEgress: [...new Set([...below, ...own])] } : layer;
}

export function overlay(below: unknown, above: unknown): unknown {
  if (!isFields(above)) return above;
  const merged = isFields(below) ? { ...below } : {};
  for (const [key, value] of Object.entries(above)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) merged[key] = overlay(inherited(merged, key, value), value);
  }
  return merged;
}

function inherited(merged: Record<string, unknown>, key: string, above: unknown): unknown {
  const below = Object.hasOwn(merged, key) ? merged[key] : undefined;
  return key === 'allowedEgress' && Array.isArray(below) && isFields(above) ? namedRanges(below as string[]) : below;
}

/** The long form of `allowedEgress: [range]`. */
export function namedRanges(ranges: readonly string[]): Record<string, { cidr: string }> {
  return Object.fromEntries(ranges.map((cidr) => [cidr, { cidr }]));
}
