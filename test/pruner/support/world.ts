// A cluster in memory with a clock that a test can move, for the rules that depend on hours and days. What a real API
// server does is tested in test/cluster/.
import { runPass } from '../../../src/pruner/pass.js';
import { iso, manifests } from './manifests.js';

export const NAMESPACE = 'hk-0123456789abcdef';
export const MINUTE = 60;
export const HOUR = 3600;
export const START = Date.parse('2027-01-01T00:00:00Z') / 1000;

const SETTINGS = {
  name: 'hk',
  labelDomain: 'hk.dev',
  namespacePrefix: 'hk-',
  argocdNamespace: 'argocd',
  argocdNamePrefix: 'hk-',
  graceSeconds: 10 * MINUTE,
  maxDeletes: 500,
  dryRun: false,
};

export class World {
  time = START;
  objects = [];
  /** Called with each object just before the pruner deletes it. */
  onDelete = (_object) => {};
  /** While it is down, the pruner's questions stay open. */
  setControllerIsUp = true;
  /** Called when a pass begins to wait for that controller. */
  onWait = () => void this.wait(6 * MINUTE);
  readonly make = this.makeIn(NAMESPACE);
  private serial = 0;
  private frozen = new Set();

  /** Argo CD is well, and has one caller. `notes` are the annotations of its Namespace. */
  constructor(notes = {}) {
    this.add(this.make.root(), ...['callers', 'shared', 'runs'].map((which) => this.make.applicationSet(which)));
    this.addCaller(NAMESPACE, notes);
  }

  makeIn(namespace) {
    return manifests('hk', namespace, () => this.time);
  }

  addCaller(name, notes = {}, labels: object = { 'hk.dev/managed': 'true' }) {
    const all = { 'keep-for': '24h', 'max-task-duration': '1h', 'max-pending': '2h', ...notes };
    const annotations = Object.fromEntries(Object.entries(all).map(([key, value]) => [`hk.dev/${key}`, value]));
    this.add(this.makeIn(name).callerApplication());
    return this.add({ kind: 'Namespace', metadata: { name, labels, annotations } });
  }

  /** Replaces objects of the same name, and gives the first. */
  add(...objects) {
    for (const object of objects) {
      const { metadata } = object;
      this.remove(object);
      Object.assign(metadata, { uid: `uid-${++this.serial}`, resourceVersion: '1' });
      metadata.creationTimestamp ??= iso(this.time);
      if (object.status?.reconciledAt !== iso(this.time)) this.frozen.add(object);
      this.objects.push(object);
    }
    return objects[0];
  }

  remove({ kind, metadata }) {
    const found = this.find(kind, metadata.name, metadata.namespace ?? null);
    this.objects = this.objects.filter((object) => object !== found);
  }

  find(kind, name, namespace: string | null = NAMESPACE) {
    return this.objects.find(
      (each) => each.kind === kind && each.metadata.name === name && (each.metadata.namespace ?? null) === namespace,
    );
  }

  /** Argo CD goes on reconciling the Applications that were fresh when they were added. */
  wait(seconds) {
    this.time += seconds;
    for (const object of this.objects) if (!this.frozen.has(object)) object.status.reconciledAt = iso(this.time);
    return this;
  }

  report(settings = {}) {
    const client = this.client();
    const { signal } = new AbortController();
    return runPass({
      cluster: client,
      argocd: client,
      settings: { ...SETTINGS, ...settings },
      holder: 'me',
      signal,
      onWait: this.onWait,
    });
  }

  /** One pass. Gives `action name` for all that it did not just keep, in order. */
  async pass(settings = {}) {
    const { actions } = await this.report(settings);
    return actions.filter(({ action }) => action !== 'keep').map(({ action, name }) => `${action} ${name}`);
  }

  private reconcile(set) {
    if (!this.setControllerIsUp) return;
    for (const condition of set?.status.conditions ?? []) condition.message = 'As Argo CD puts it';
  }

  /** What the garbage collector does after a deletion. */
  private cascade(object) {
    this.remove(object);
    const isOwned = ({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === object.metadata.uid);
    this.objects.filter(isOwned).forEach((owned) => this.cascade(owned));
  }

  private client() {
    const find = ({ kind }, { name, namespace = null }) => this.find(kind, name, namespace);
    const list = async ({ kind }, { namespace, labelSelector }) => {
      const [label, value] = labelSelector?.split('=') ?? [];
      const matches = ({ labels = {} }) => !label || (value ? labels[label] === value : label in labels);
      const here = this.objects.filter((each) => each.kind === kind && each.metadata.namespace === namespace);
      return here.filter(({ metadata }) => matches(metadata));
    };
    const client = {
      until: () => client,
      now: () => this.time,
      get: async (kind, address) => {
        if (kind.kind === 'ApplicationSet') this.reconcile(find(kind, address));
        return find(kind, address);
      },
      listMetadata: list,
      listAs: async (kind, options, pick) => (await list(kind, options)).map(pick),
      create: async ({ kind }, namespace, { metadata, spec }) =>
        kind === 'Event' || this.add({ kind, metadata: { ...metadata, namespace }, spec }),
      patch: async (kind, address, patch) => merge(find(kind, address), patch),
      delete: async (kind, address) => {
        const object = find(kind, address);
        if (!object) return 'gone';
        this.onDelete(object);
        this.cascade(object);
        return 'deleted';
      },
    };
    return client;
  }
}

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete target[key];
    else if (typeof value === 'object' && !Array.isArray(value)) merge((target[key] ??= {}), value);
    else if (value !== undefined) target[key] = value;
  }
}
