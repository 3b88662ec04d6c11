// Every name that reaches a cluster. None may ever change: a renamed Job runs again, a renamed claim is empty.
import { createHash } from 'node:crypto';

export const MAX_NAME = 63;
export const OBJECT_DIGITS = 10;
export const NAMESPACE_DIGITS = 16;

export function digest(parts: readonly string[], digits: number): string {
  return createHash('sha256').update(parts.join('\0'), 'utf8').digest('hex').slice(0, digits);
}

function hashedName(readable: string, parts: readonly string[], max = MAX_NAME): string {
  const start = readable
    .replace(/[^A-Za-z0-9]+/g, '-')
    .toLowerCase()
    .slice(0, max - OBJECT_DIGITS - 1)
    .replace(/-$/, '');
  return `${start}-${digest(parts, OBJECT_DIGITS)}`;
}

export function namespaceName(prefix: string, issuer: string, subject: string): string {
  return prefix + digest([issuer, subject], NAMESPACE_DIGITS);
}

/** Exactly the prefix plus 16 hex digits, so that the installation `hk` passes over `hk-test`. */
export function isHashedNamespace(prefix: string, namespace: string): boolean {
  return namespace.startsWith(prefix) && /^[0-9a-f]{16}$/.test(namespace.slice(prefix.length));
}

export function jobName(run: string, task: string): string {
  return hashedName(`${run}-${task}`, [run, task]);
}

export function workspaceClaimName(run: string): string {
  return hashedName(`workspace-${run}`, ['workspace', run]);
}

export function keptClaimName(task: string, path: string, scope: string): string {
  return hashedName(`keep-${task}-${path}`, [task, path, scope]);
}

/** The name of no task's claim has two hyphens in a row, so no run can reach a service's data. */
export function serviceClaimName(service: string, path: string): string {
  const start = 'keep--';
  return start + hashedName(`${service}-${path}`, [service, path], MAX_NAME - start.length);
}

export function cronJobName(schedule: string): string {
  return `schedule-${schedule}`;
}

/** The Service is not named `db`, for which the kubelet would set DB_PORT to a URL. */
export function sharedServiceName(service: string): string {
  return `service-${service}`;
}

export function serviceUsersPolicyName(service: string): string {
  return `uses-${service}`;
}

/** A LocalQueue's ClusterQueue cannot be changed, so each gives another name. */
export function localQueueName(clusterQueue: string): string {
  return hashedName(`queue-${clusterQueue}`, [clusterQueue]);
}

export function isClaimName(name: string): boolean {
  return /^(keep|workspace)-.+-[0-9a-f]{10}$/.test(name);
}

/** Thousands of tasks may inherit one list of 500 hosts, and each asks for the name several times. */
const proxyNames = /* @__PURE__ */ new WeakMap<readonly string[], string>();

/** `entries` is an allow list in its canonical form: `host:port`, sorted. */
export function proxyName(entries: readonly string[]): string {
  const host = entries[0] === '*' ? 'learn' : (entries[0]?.split(':')[0] ?? '');
  const name = proxyNames.get(entries) ?? hashedName(`proxy-${host}`, entries, 40);
  proxyNames.set(entries, name);
  return name;
}

/** A scope is any text; this is the label value that stands for it. */
export function volumeScopeLabel(scope: string): string {
  return hashedName(`scope-${scope}`, [scope]);
}

/** A claim's name may be longer than a label value. */
export function workspaceLabel(claim: string): string {
  return claim.length <= MAX_NAME ? claim : hashedName(claim, [claim]);
}

/** The fixed names that the pruner knows. They are in its bundle, so a change here changes every installation. */
export class PrunerNames {
  readonly systemNamespace: string;
  readonly ingressPolicy: string;
  readonly egressPolicy: string;
  readonly proxyIngressPolicy: string;
  readonly backstopPolicy: string;
  /** The pruner's CronJob, ServiceAccount, Lease and ClusterRole, and its RoleBinding in each caller's namespace. */
  readonly pruner: string;

  constructor(name: string) {
    this.systemNamespace = `${name}-system`;
    this.ingressPolicy = `${name}-ingress`;
    this.egressPolicy = `${name}-egress`;
    this.proxyIngressPolicy = `${name}-proxy-ingress`;
    this.backstopPolicy = `${name}-fail-closed`;
    this.pruner = `${name}-pruner`;
  }
}

/** The fixed names of one installation, from `name` in paddock.yaml. */
export class ObjectNames extends PrunerNames {
  readonly identityPolicy: string;
  /** The policies with a caller's halves of its links. */
  readonly linksInPolicy: string;
  readonly linksOutPolicy: string;
  readonly quota: string;
  readonly limitRange: string;
  readonly runningQuota: string;
  /** Under Kueue, the quota of the proxies and the shared services. */
  readonly helpersQuota: string;
  readonly taskAccount: string;
  /** The ClusterRole that is generated for `server`, and the RoleBinding that grants a run role. */
  readonly runs: string;
  readonly viewRole: string;
  readonly debugRole: string;
  /** The ClusterRole and its binding that let the pruner find the callers' namespaces. */
  readonly prunerNamespaces: string;
  /** The ClusterRole that lets the pruner remove Secrets, and its RoleBinding where a caller has a `server`. */
  readonly prunerSecrets: string;
  /** Exists only once the policy that guards live namespaces does. */
  readonly handoverNamespace: string;
  readonly canary: string;
  /** The Service through which a gate finds the canary. */
  readonly canaryService: string;
  readonly alerts: string;

  constructor(private readonly name: string) {
    super(name);
    this.identityPolicy = `${name}-identity`;
    this.linksInPolicy = `${name}-links-in`;
    this.linksOutPolicy = `${name}-links-out`;
    this.quota = name;
    this.limitRange = name;
    this.runningQuota = `${name}-running`;
    this.helpersQuota = `${name}-helpers`;
    this.taskAccount = `${name}-task`;
    this.runs = `${name}-runs`;
    this.viewRole = `${name}-view`;
    this.debugRole = `${name}-debug`;
    this.prunerNamespaces = `${name}-pruner-namespaces`;
    this.prunerSecrets = `${name}-pruner-secrets`;
    this.handoverNamespace = `${name}-handover`;
    this.canary = `${name}-canary`;
    this.canaryService = `${name}-gate-canary`;
    this.alerts = `${name}-alerts`;
  }

  /** The ServiceAccount of an entry of `accounts`. */
  account(entry: string): string {
    return `${this.taskAccount}-${entry}`;
  }

  /** The role is part of the name because a binding's `roleRef` cannot be changed. */
  accessBinding(entry: string, role: string): string {
    return hashedName(`${this.name}-access-${entry}`, [entry, role]);
  }
}
