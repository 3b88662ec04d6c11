import { Construct } from 'constructs';
import { FOLDERS } from '../../core/folders.js';
import type { TextMap } from '../../core/text.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import type { CallerProps } from './props.js';

/** The ServiceAccounts that pods run as. None has a right in the cluster, or a mounted token. */
export class Accounts extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const account = (name: string, annotations: TextMap): void => {
      addObject(this, name, k8s.KubeServiceAccount, {
        metadata: metadata(naming, {
          name,
          namespace: caller.namespace,
          content: FOLDERS.callers.holds.account,
          annotations,
        }),
        automountServiceAccountToken: false,
      });
    };

    account(naming.names.taskAccount, {});
    for (const { name, annotations } of caller.accounts) account(naming.names.account(name), annotations);
  }
}
