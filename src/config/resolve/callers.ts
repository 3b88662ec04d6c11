// All callers of a config folder, with the checks between them.
import * as z from 'zod';
import { unique } from '../../core/collections.js';
import { at as fieldAt, listAt, textOf } from '../../core/fields.js';
import { QUEUE_NAME } from '../../core/labels.js';
import { isHashedNamespace, namespaceName } from '../../core/names.js';
import { millisOf, parseQuantity } from '../../core/quantity.js';
import { callerSchema, DEFAULT_POOL, settingsSchema } from '../../core/schema/caller-settings.js';
import type { InstallationInput } from '../../core/schema/installation.js';
import { callerName, entryName } from '../../core/schema/names.js';
import { suggest } from '../../core/suggest.js';
import type { Caller, CallerSettings, Installation, Naming } from '../model.js';
import { parse, parseFields, type ParsedFields } from '../parse.js';
import type { Place } from '../place.js';
import { checkCanaryPort } from './caller-network.js';
import { Layers, type Layer } from './layers.js';
import { CallerDirectory, namesOthers } from './links.js';
import { resolveObjects } from './objects.js';
import { roomForTasks } from './pod-quota.js';
import { resolveSettings } from './settings.js';
import { resolveServices } from './shared-services.js';

interface Entry {
  readonly name: string;
  readonly place: Place;
}

/** One config folder's part of a caller. The three keys below are checked once, after the parts are merged. */
const merged = z.unknown().optional();
const callerPartSchema = settingsSchema.extend({ subject: merged, profiles: merged, namespace: merged });

export class CallerRegistry {
  /** The callers that have no problem. */
  readonly valid = new Map<string, Caller>();
  /** Every caller that was declared, so that the runs of an invalid caller are not reported as having no caller. */
  readonly declared = new Map<string, Place | undefined>();
  /** The place of each caller's merged settings. Only callers with services or objects are here. */
  readonly places = new Map<string, Place>();
  private readonly directory = new CallerDirectory();
  /** The callers whose entries name a caller or a namespace, with the places of their settings. */
  private readonly namingOthers = new Map<Caller, Layers['at']>();
  private readonly byIdentity = new Map<string, Entry>();
  private readonly byNamespace = new Map<string, Entry>();
  private readonly defaults: Layer[];
  private readonly profiles = new Map<string, Layer[]>();

  constructor(
    private readonly installation: Installation,
    private readonly main: ParsedFields<InstallationInput>,
    mainPlace: Place,
  ) {
    this.defaults = layersOf(settingsSchema, main.value.defaults, mainPlace.at('defaults'));
    for (const [name, input] of Object.entries(main.value.profiles ?? {})) {
      parse(entryName, name, mainPlace.at('profiles', name));
      this.profiles.set(name, layersOf(settingsSchema, input, mainPlace.at('profiles', name)));
    }
  }

  add(name: string, written: unknown, place: Place): void {
    const reportsBefore = place.problems.reports;
    const duplicate = this.declared.get(name);
    if (duplicate)
      return place.report(`the caller ${name} is also declared at ${duplicate.position}; keep one of them`);
    this.declared.set(name, place);
    parse(callerName, name, place);

    const own = parseFields(callerSchema, written, place);
    const profiles = (own.value.profiles ?? []).flatMap((each, index) =>
      this.profile(each, place.at('profiles', index)),
    );
    if (own.refused.has('profiles')) profiles.push(invalidLayer(place));
    const ownLayers = place.parts ? layersOf(callerPartSchema, written, place) : [{ ...own, place }];
    const layers = new Layers([...this.defaults, ...profiles, ...ownLayers], ownLayers.length);
    const identity = resolveIdentity(own, layers, this.installation, place);
    if (identity) this.checkIdentity({ name, place }, identity);
    if (!layers.isValid('*')) return;

    const settings = resolveSettings(layers, this.installation);
    if (!this.main.refused.has('pools')) this.checkPools(settings, layers);
    if (!this.main.refused.has('providers')) this.checkProviders(settings, layers);
    if (settings.apps && !this.installation.admission)
      layers
        .at('apps')
        .report('needs the admission policies, which bind what Argo CD applies; remove admission: false');
    if (!identity || !layers.allValid) return;
    const caller = this.withServicesAndObjects(
      { name, file: place.source.file, ...settings, ...identity, services: [], objects: [] },
      layers,
    );
    if (!this.main.refused.has('networkPolicy')) checkCanaryPort(caller, this.installation, layers);
    if (place.problems.reports === reportsBefore) this.valid.set(name, this.withLinks(caller, layers));
  }

  private withLinks(caller: Caller, layers: Layers): Caller {
    if (namesOthers(caller)) this.namingOthers.set(caller, layers.at);
    return this.directory.add(caller);
  }

  /** For when all callers are added. `others` has those that were read only because one of these has a link to them. */
  checkLinks(others?: CallerRegistry): void {
    for (const caller of others?.valid.values() ?? []) this.directory.add(caller);
    for (const name of this.declared.keys()) if (!this.valid.has(name)) this.directory.invalid.add(name);
    for (const [caller, at] of this.namingOthers) {
      for (const { path, message } of this.directory.problemsOf(caller)) at(...path).report(message);
    }
  }

  /** Adds the services and the objects, which are checked against the rest of the caller. */
  private withServicesAndObjects(caller: Caller, layers: Layers): Caller {
    const { installation } = this;
    const { services, objects } = layers.merged;
    if (!services && !objects) return caller;
    const { place } = layers;
    this.places.set(caller.name, place);
    const whole = {
      ...caller,
      services: resolveServices(services ?? {}, caller, installation, place.at('services')),
      objects: resolveObjects(objects ?? {}, caller, installation, place.at('objects')),
    };
    return caller.queue ? whole : { ...whole, roomForTasks: roomForTasks(whole, installation.enforced) };
  }

  private profile(name: string, place: Place): Layer[] {
    const profile = this.profiles.get(name);
    if (!profile && !this.main.refused.has('profiles')) {
      place.report(`no profile is named ${name}; ${suggest(name, this.profiles.keys(), 'add it under profiles')}`);
    }
    return profile ?? [invalidLayer(place)];
  }

  private checkIdentity(entry: Entry, { issuer, subject, namespace }: Identity): void {
    const { argocd, admission, namespacePrefix } = this.installation;
    const refuse = (message: string): void => entry.place.at('namespace').report(message);
    if (namespace === argocd.namespace && namespace !== 'argocd')
      refuse(`${namespace} is reserved for Argo CD; choose another`);
    if (!admission && !isHashedNamespace(namespacePrefix, namespace))
      refuse(
        'needs the admission policies, which keep a sync from taking a live namespace over; remove admission: false',
      );

    // Two hashed names with different prefixes would still give their Applications one name.
    const application = argocd.names.application('callers', namespace);
    const identity = subject === undefined ? entry.name : `${issuer}\0${subject}`;
    const [sameIdentity, sameNamespace] = [this.byIdentity.get(identity), this.byNamespace.get(application)];
    const named = ({ name, place }: Entry): string => `${name} (${place.position})`;
    if (sameIdentity) {
      entry.place
        .at('subject')
        .report(`${entry.name} has the same issuer and subject as ${named(sameIdentity)}; keep one of them`);
    } else if (sameNamespace) {
      entry.place
        .at('namespace')
        .report(
          `${entry.name} would share the namespace ${namespace} with ${named(sameNamespace)}; give one of them another namespace`,
        );
    }
    if (!sameIdentity) this.byIdentity.set(identity, entry);
    if (!sameNamespace) this.byNamespace.set(application, entry);
  }

  private checkProviders({ allowedProviders }: CallerSettings, { at }: Layers): void {
    const { providers } = this.installation;
    for (const [index, name] of allowedProviders.entries()) {
      if (providers.has(name)) continue;
      at('allowedProviders', index).report(
        `no provider is named ${name}; ${suggest(name, providers.keys(), 'add it under providers')}`,
      );
    }
  }

  private checkPools({ allowedPools, queue, maxVolumeSize }: CallerSettings, { at }: Layers): void {
    const { pools } = this.installation;
    const labelled =
      queue && [DEFAULT_POOL, ...allowedPools].find((pool) => pools.get(pool)?.podLabels?.[QUEUE_NAME] !== undefined);
    if (labelled)
      at('queue').report(
        `the pool ${labelled} has ${QUEUE_NAME}, which would make Kueue queue the egress proxies and shared services too; remove that label`,
      );
    for (const pool of unique([DEFAULT_POOL, ...allowedPools])) {
      const size = listAt(pools.get(pool)?.podPatch, 'volumes')
        .map((volume) =>
          textOf(fieldAt(volume, 'ephemeral', 'volumeClaimTemplate', 'spec', 'resources', 'requests', 'storage')),
        )
        .find((each) => (parseQuantity(each)?.millis ?? 0n) > millisOf(maxVolumeSize));
      if (size && this.installation.admission)
        at('maxVolumeSize').report(
          `the podPatch of the pool ${pool} adds a volume of ${size}, which the cluster would refuse; raise maxVolumeSize`,
        );
    }
    for (const [index, pool] of allowedPools.entries()) {
      if (pool === DEFAULT_POOL || pools.has(pool)) continue;
      at('allowedPools', index).report(
        `no pool is named ${pool}; ${suggest(pool, pools.keys(), 'add it under pools')}`,
      );
    }
  }
}

/** With `extends`, each folder's part is a layer of its own, so that a `null` in the base still removes a default. */
function layersOf(schema: typeof settingsSchema, value: unknown, place: Place): Layer[] {
  return (place.parts ?? [{ value, place }]).map((part) => ({
    ...parseFields(schema, part.value ?? '', part.place),
    place: part.place,
  }));
}

function invalidLayer(place: Place): Layer {
  return { value: {}, refused: new Set('*'), place };
}

export type Identity = Pick<Caller, 'issuer' | 'subject' | 'namespace'>;

/** Those of Kubernetes, OpenShift and Argo CD. */
const RESERVED = /^(default|argocd|kube-.*|openshift(-.*)?)$/;

/** Undefined where a part of it is missing or was refused. */
export function resolveIdentity(
  { value: { subject, namespace }, refused }: ParsedFields<z.output<typeof callerSchema>>,
  layers: Layers,
  { namespacePrefix, names }: Naming,
  place: Place,
): Identity | undefined {
  const { issuer } = layers.merged;
  if (namespace !== undefined) {
    if (RESERVED.test(namespace) || [names.systemNamespace, names.handoverNamespace].includes(namespace))
      place.at('namespace').report(`${namespace} is reserved; choose another`);
    return { issuer: subject === undefined ? undefined : issuer, subject, namespace };
  }
  if (['*', 'namespace', 'subject'].some((key) => refused.has(key))) return undefined;
  if (subject === undefined) place.at('subject').report('is missing; add it, or name a namespace');
  if (!layers.isValid('issuer')) return undefined;
  if (issuer === undefined) place.at('issuer').report('is missing; set it here, in a profile or in defaults');
  if (issuer === undefined || subject === undefined) return undefined;
  return { issuer, subject, namespace: namespaceName(namespacePrefix, issuer, subject) };
}
