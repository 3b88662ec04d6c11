// Refuses runs whose objects, which exist for as long as git declares them, are more than the quota admits.
import { CLAIMS } from '../../core/kinds.js';
import { proxyName } from '../../core/names.js';
import { formatQuantity, millisOf, parseQuantity } from '../../core/quantity.js';
import type { Caller, ClusterSettings, OwnObject, Run, Task } from '../model.js';
import { valueAt } from '../parse.js';
import type { Place } from '../place.js';

const ONE = 1000n;
const POLICIES = 'count/networkpolicies.networking.k8s.io';

export class ObjectQuota {
  /** It starts with what every caller has: the cluster's CA certificate, and the fence. */
  private readonly used = new Map([
    ['configmaps', ONE],
    ['count/configmaps', ONE],
  ]);
  /** The first object that did not fit, by the quota's key. */
  private readonly firstExcess = new Map<string, Place>();
  private readonly keptClaims = new Map<string, { size: string; place: Place }>();
  private readonly proxies = new Set<string>();

  constructor(
    private readonly caller: Caller,
    { ipFamilies = [], identityEndpoints }: ClusterSettings,
  ) {
    const families = new Set(caller.accounts.length > 0 ? identityEndpoints.map(({ cidr }) => cidr.includes(':')) : []);
    const links = new Set(caller.links.map(({ setting }) => setting));
    this.used.set(POLICIES, BigInt(4 + Number(ipFamilies.length === 2) + families.size + links.size) * ONE);
  }

  addRun({ ownClaim, tasks, timing }: Run, place: Place, placeOf: (task: Task) => Place): void {
    if (ownClaim) this.addClaim(ownClaim.size, place.at('tasks'));
    if (timing) this.use(['count/cronjobs.batch'], ONE, place);
    const jobs = timing ? 2 * timing.history + 1 : 1;
    for (const task of tasks) {
      this.use(['count/jobs.batch', 'count/pods'], BigInt(jobs) * ONE, placeOf(task));
      this.addShared(task, placeOf(task));
    }
  }

  addService(service: Task, place: Place): void {
    this.addDeployment(place);
    this.addShared(service, place);
  }

  /** Counts only core kinds, since those compete with proxies, services and runs for the quota. */
  addOwn({ apiVersion, kind, body }: OwnObject, place: Place): void {
    const plural = `${kind.toLowerCase()}s`;
    if (apiVersion !== 'v1') return;
    if (kind !== CLAIMS.kind) return this.use([plural, `count/${plural}`], ONE, place);
    const [size, storageClass] = [
      valueAt(body, ['spec', 'resources', 'requests', 'storage']),
      valueAt(body, ['spec', 'storageClassName']),
    ];
    this.addClaim(
      parseQuantity(String(size)) ? String(size) : '0',
      place,
      typeof storageClass === 'string' ? storageClass : '',
    );
  }

  report(): void {
    for (const [key, place] of this.firstExcess) {
      const total = formatQuantity({ millis: this.used.get(key) ?? 0n, binary: key.endsWith('requests.storage') });
      const { name, quota } = this.caller;
      place.report(
        `with all its runs and services, ${name} needs ${total} of ${key}, but the quota is ${quota[key]}; make room with paddock retire, or raise the quota`,
      );
    }
  }

  private addShared({ keep, network }: Task, place: Place): void {
    for (const { claim, path, size } of keep) {
      const first = this.keptClaims.get(claim);
      if (!first) {
        this.keptClaims.set(claim, { size, place: place.at('keep') });
        this.addClaim(size, place.at('keep'));
      } else if (first.size !== size) {
        const conflict = `${path} is ${size} here and ${first.size} at ${first.place.position}, and a claim is never resized`;
        place.at('keep').report(`${conflict}; write the same size, or start a new claim with another volumeScope`);
      }
    }
    if (typeof network === 'object' && !this.proxies.has(proxyName(network.allow))) {
      this.proxies.add(proxyName(network.allow));
      this.addDeployment(place.at('network'));
      this.use(['configmaps', 'count/configmaps'], ONE, place.at('network'));
    }
  }

  /** A Deployment comes with a Service and two NetworkPolicies. */
  private addDeployment(place: Place): void {
    this.use(
      ['services', 'count/services', 'count/deployments.apps', 'count/replicasets.apps', 'count/pods'],
      ONE,
      place,
    );
    this.use([POLICIES], 2n * ONE, place);
  }

  private addClaim(size: string, place: Place, storageClass = this.caller.storageClass): void {
    const scopes = storageClass ? ['', `${storageClass}.storageclass.storage.k8s.io/`] : [''];
    this.use(['count/persistentvolumeclaims', ...scopes.map((scope) => `${scope}persistentvolumeclaims`)], ONE, place);
    this.use(
      scopes.map((scope) => `${scope}requests.storage`),
      millisOf(size),
      place,
    );
  }

  private use(keys: readonly string[], amount: bigint, place: Place): void {
    for (const key of keys) {
      const hard = this.caller.quota[key];
      if (hard === undefined) continue;
      const total = (this.used.get(key) ?? 0n) + amount;
      this.used.set(key, total);
      if (total > millisOf(hard) && !this.firstExcess.has(key)) this.firstExcess.set(key, place);
    }
  }
}
