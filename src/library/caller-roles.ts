import { Construct } from 'constructs';
import { namingFromProps } from '../config/props.js';
import { AccessRoles, RunRole } from '../constructs/platform/cluster-roles.js';
import type { CallerRolesProps } from './props.js';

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
