import { ArgoNames } from '../core/argocd-names.js';
import type { PassSettings } from '../core/pruner-settings.js';
import { prunerKeys, type PrunerKeys } from '../core/labels.js';
import { PrunerNames } from '../core/names.js';

/** The settings, with the names that follow from them. */
export interface PassContext extends PassSettings {
  readonly keys: PrunerKeys;
  readonly names: PrunerNames;
  readonly argoNames: ArgoNames;
}

export function contextOf(settings: PassSettings): PassContext {
  return {
    ...settings,
    keys: prunerKeys(settings.labelDomain),
    names: new PrunerNames(settings.name),
    argoNames: new ArgoNames(settings.argocdNamePrefix),
  };
}
