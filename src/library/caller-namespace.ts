import { ApiObject, Yaml } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import type { Caller, Naming } from '../config/model.js';
import { callerFromProps, namingFromProps } from '../config/props.js';
import { CallerDirectory } from '../config/resolve/links.js';
import { Links } from '../constructs/caller/links.js';
import { CALLER_PARTS } from '../constructs/caller/parts.js';
import { AccessRoles, RunRole } from '../constructs/platform/cluster-roles.js';
import { remembered } from '../core/collections.js';
import { InputError } from '../core/errors.js';
import type { CallerNamespaceProps, CallerRolesProps } from './props.js';

/** What Kubernetes reads as a number, once it has dropped every `_`. */
const NUMBER = /^[-+]?(?:0b[-+]?[01]+|0o[0-7]+|0x[\da-f]+|(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?)$/i;

/**
 * One caller's fenced namespace: the Namespace, its NetworkPolicies, quotas, RoleBindings and ServiceAccounts.
 * These are the objects that `paddock synth` writes for a caller with the same settings.
 *
 * A link names another `CallerNamespace` of the same App and installation, which may be made later. So links are checked
 * when the App is synthesized.
 *
 * @throws an Error that lists every problem in the props
 */
export class CallerNamespace extends Construct {
  /** The name of the Namespace. */
  readonly namespace: string;
  /** The ServiceAccount for pods of the namespace. Argo CD creates it only once the policies exist. */
  readonly serviceAccountName: string;

  constructor(scope: Construct, id: string, props: CallerNamespaceProps) {
    super(scope, id);
    const resolved = callerFromProps(this.node.path, { ...props, callerName: props.callerName ?? id });
    const directory = directoryOf(this, resolved.naming);
    const caller = directory.add(resolved.caller);
    for (const [topic, Part] of CALLER_PARTS) new Part(this, topic, { ...resolved, caller });
    refuseUnquotedNumbers(this, caller);
    this.node.addValidation({
      validate: () => directory.problemsOf(caller).map(({ path, message }) => `${path.join('.')}: ${message}`),
    });
    this.namespace = resolved.caller.namespace;
    this.serviceAccountName = resolved.naming.names.taskAccount;
  }
}

/**
 * The ClusterRoles that a `CallerNamespace` binds for `view`, `debug` and `server`. A cluster needs them once for each
 * installation; leave this out where `paddock synth` writes them already.
 *
 * @throws an Error that lists every problem in the props
 */
export class CallerRoles extends Construct {
  constructor(scope: Construct, id: string, props: CallerRolesProps = {}) {
    super(scope, id);
    const naming = namingFromProps(this.node.path, props.installation);
    new AccessRoles(this, 'access', naming);
    new RunRole(this, 'runs', naming);
  }
}

/** By the App, and then by the installation's name. */
const directories = new WeakMap<IConstruct, Map<string, CallerDirectory>>();

function directoryOf({ node }: Construct, { name }: Naming): CallerDirectory {
  const ofApp = remembered(directories, node.root, () => new Map<string, CallerDirectory>());
  return remembered(ofApp, name, () => new CallerDirectory());
}

/** The user's App writes these objects, and cdk8s has no way to ask for quotes around a text. */
function refuseUnquotedNumbers(scope: Construct, { links }: Caller): void {
  const objects = scope.node.findAll().filter((each) => ApiObject.isApiObject(each));
  // The policy of a link cannot be rendered before the other caller exists.
  const rendered = objects
    .filter(({ node }) => !(node.scope instanceof Links))
    .map((object): unknown => object.toJson());
  const misread = [...new Set(textsIn([rendered, links.map(({ podLabels }) => podLabels)]))].filter(
    (text) => !text.startsWith('_') && NUMBER.test(text.replaceAll('_', '')) && Yaml.stringify(text) === `${text}\n`,
  );
  if (misread.length === 0) return;
  throw new InputError(
    misread.map((text) => ({
      place: scope.node.path,
      message: `has the text ${text}, which cdk8s writes without quotes and Kubernetes then reads as a number; choose another, or use the Paddock construct`,
    })),
  );
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return typeof value === 'object' && value !== null ? Object.entries(value).flatMap(textsIn) : [];
}
