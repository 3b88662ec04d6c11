// Every label and annotation that Paddock writes or reads. Clusters hold them, so none may ever change.

export const MANAGED_BY = 'app.kubernetes.io/managed-by';
export const POD_SECURITY = 'pod-security.kubernetes.io/enforce';
export const NAMESPACE_NAME = 'kubernetes.io/metadata.name';
/** `[<namespace>_]<application>:<group>/<kind>:<namespace>/<name>`. Argo CD 2 used the instance label instead. */
export const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const INSTANCE = 'app.kubernetes.io/instance';
export const QUEUE_NAME = 'kueue.x-k8s.io/queue-name';

/** The keys that the pruner reads or writes. They are in its bundle, so a change here changes every installation. */
const PRUNER_KEYS = {
  /** Label, `"true"`, on every object. */
  managed: 'managed',
  /** Label on a caller's Namespace and Applications: the namespace's name. */
  caller: 'caller',
  /** Annotation on a Namespace, and label on the caller's pods and Applications: its name in the config. */
  callerName: 'caller-name',
  /** Label on a caller's Namespace: the installation's `name`. Two installations may share a `labelDomain`. */
  installation: 'installation',
  /** Label on a run's objects, pods and Application: its id. */
  run: 'run',
  /** Label on a proxy's objects and on the pods that use it: the proxy's name. */
  proxy: 'proxy',
  /** Label on a shared service's objects, pods and claims: its name. */
  service: 'service',
  /** Label on a schedule's CronJob, Jobs and pods: its name. */
  schedule: 'schedule',
  /** Label on a kept claim and on the pods that mount one. */
  volumeScope: 'volume-scope',
  /** Label or annotation, `"true"`, set by a person: the pruner leaves the object alone. */
  keep: 'keep',
  /** Annotation, `"true"`, set by an operator on a run's Job or a claim: the cluster lets it be deleted. */
  allowDeletion: 'allow-deletion',
  /** Annotation, `"true"`, on the Namespace of a caller with `server`. */
  server: 'server',
  /** Annotation on a Namespace: a duration. */
  maxTaskDuration: 'max-task-duration',
  /** Annotation on a Namespace: a duration. */
  maxPending: 'max-pending',
  /** Annotation on a kept claim, and on a Namespace for claims without one: a duration or `forever`. */
  keepFor: 'keep-for',
  /** Annotation on a kept claim that nothing wants: an ISO time. */
  expires: 'expires',
  /** Annotation on an orphan, and on a kept claim that nothing wants: the ISO time at which the pruner found it so. */
  unwantedSince: 'unwanted-since',
  /** Annotation on a Job that was stopped from outside: a `StopCause`. */
  stopped: 'stopped',
  /** Annotation on a Job: what the pruner saw wrong with its pod, as a `Trouble` in JSON. */
  trouble: 'trouble',
} as const;

const OTHER_KEYS = {
  /** Label on a task's Job and pod: the task's name. */
  task: 'id',
  /** Label on a pod: `limited`, `proxy`, or `service` for a shared service with an open network. An open task has none. */
  network: 'network',
  /** Followed by a shared service's name, a label, `"true"`, on the pods that use it. */
  uses: 'uses-',
  /** Label on the pod of a task with an account, where that opens the way to the cloud's identity: the account. */
  account: 'account',
  /** Label on pods that share a workspace claim. */
  workspace: 'workspace',
  /** Label on the pods of the system namespace: `canary` or `pruner`. */
  component: 'component',
  /** Label on Argo CD's objects: the name of their root Application. */
  root: 'root',
  /** Annotation on a Namespace: what governs runs that are yet to be written, as YAML. */
  runSettings: 'run-settings',
  /** Followed by a word, an annotation on a Namespace: a ceiling, in a form that the admission policies can read. */
  admit: 'admit-',
  /** Annotation on a Namespace that Paddock did not make: the installation to which `caller adopt` has given it. */
  handedOver: 'handed-over',
  /** Annotation beside it: the labels that Paddock replaces, as JSON, for `caller purge` to put back. */
  labelsBefore: 'labels-before',
  /** Annotation on the system Namespace: the release of Paddock that wrote the output. */
  release: 'release',
  /** Annotation on a Namespace. */
  issuer: 'issuer',
  /** Annotation on a Namespace. */
  subject: 'subject',
  /**
   * Annotation on the ingress and egress policies: the setting behind each rule, in order, with commas between.
   * One of `namespace`, `dns:any`, `dns:cluster`, `dns:cache`, `dns:ranges`, `internet`, `allowedEgress:NAME`,
   * `allowedIngress:NAME`, `workloadIdentity:NAME`.
   */
  rules: 'rules',
  /** Annotation on a proxy's ConfigMap: its allow list as `host:port`, with commas between. */
  allow: 'allow',
  /** Annotation on a pod template: changes with the configuration that the pod reads at its start. */
  configDigest: 'config-digest',
  /** Annotation on a task's pod template: the digest of its run as written. */
  definition: 'definition',
  /** Annotation on a task's pod template: the URL under which its artifacts go. */
  artifacts: 'artifacts',
  /** Annotation on a task's pod template: the /etc/passwd of its checkout. */
  passwd: 'passwd',
  /** Annotation on a Job: all tasks of its run, with commas between, since later Jobs do not exist yet. */
  tasks: 'tasks',
  /** Annotation on a Job: its run's `startBy` as an ISO time. */
  startBy: 'start-by',
} as const;

type Keys<Table> = { readonly [Key in keyof Table]: string };
export type PrunerKeys = Keys<typeof PRUNER_KEYS>;
export type LabelKeys = PrunerKeys & Keys<typeof OTHER_KEYS>;

function under<Table extends Record<string, string>>(domain: string, table: Table): Keys<Table> {
  return Object.fromEntries(Object.entries(table).map(([name, key]) => [name, `${domain}/${key}`])) as Keys<Table>;
}

export function prunerKeys(domain: string): PrunerKeys {
  return under(domain, PRUNER_KEYS);
}

/** The keys under one `labelDomain`. */
export function labelKeys(domain: string): LabelKeys {
  return { ...prunerKeys(domain), ...under(domain, OTHER_KEYS) };
}

export function managedLabels(keys: PrunerKeys): Record<string, string> {
  return { [MANAGED_BY]: 'paddock', [keys.managed]: 'true' };
}

const RESERVED_DOMAINS = [
  'argocd.argoproj.io',
  'batch.kubernetes.io',
  'container.apparmor.security.beta.kubernetes.io',
  'helm.sh',
  'kubectl.kubernetes.io',
  'pod-security.kubernetes.io',
];
const RESERVED_KEYS = [MANAGED_BY, NAMESPACE_NAME, INSTANCE, 'controller-uid', 'job-name'];

/** Whether the fence, Argo CD or the Job controller reads this label or annotation. */
export function isReservedKey(key: string, domain: string): boolean {
  return RESERVED_KEYS.includes(key) || [domain, ...RESERVED_DOMAINS].some((owner) => key.startsWith(`${owner}/`));
}
