// The services that a caller's tasks share, once its layers are merged.
import { serviceClaimName } from '../../core/names.js';
import type { MergedSettings } from '../../core/schema/caller-settings.js';
import { sortedEntries } from '../../core/text.js';
import type { Caller, Installation, SharedService } from '../model.js';
import type { Place } from '../place.js';
import { checkProcess } from './process.js';
import { resolveKept, resolveNetwork, resolvePool, resolveService } from './task.js';

export function resolveServices(
  services: NonNullable<MergedSettings['services']>,
  caller: Caller,
  installation: Installation,
  all: Place,
): SharedService[] {
  // allowedSecrets does not bind a shared service, so it can have a Secret that no run may read.
  const context = { installation, caller: { ...caller, allowedSecrets: undefined, imagePullSecrets: [] } };
  return sortedEntries(services).flatMap(([name, input]) => {
    const place = all.at(name);
    const { image, ports: [first, ...others] = [] } = input;
    if (image === undefined) place.at('image').report('is missing; add it');
    if (first === undefined)
      place.at('ports').report('is missing, and tasks reach a service only on its ports; add one');
    if (input.cmd !== undefined && input.args) place.report('has cmd and args; keep one');
    if (image === undefined || first === undefined) return [];
    const written = { ...input, image };
    checkProcess(written, place);
    return {
      ...resolveService(name, written, context, place),
      ports: [first, ...new Set(others.filter((port) => port !== first))],
      network: resolveNetwork(input.network, context, place.at('network')),
      pool: resolvePool(input.pool, context, place.at('pool')),
      keep: resolveKept(input.keep, caller, (path) => serviceClaimName(name, path), place.at('keep')),
    };
  });
}
