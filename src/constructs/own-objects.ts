// What a caller has of kinds that the cluster may lack: the entries of `objects`, and Kueue's LocalQueue.
import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import { syncAnnotations, withoutDryRun } from '../core/sync-options.js';
import { FOLDERS } from '../core/folders.js';
import type { Caller, Naming, OwnObject } from '../config/model.js';
import { localQueueName } from '../core/names.js';
import { metadata } from './metadata.js';

const { claim, queue: localQueue } = FOLDERS.objects.holds;

/** Each `key` names a file. */
export function ownObjectsOf({ objects, queue }: Caller): OwnObject[] {
  const entries = objects.map((object) => ({ ...object, key: `object-${object.key}` }));
  if (!queue) return entries;
  const { clusterQueue } = queue;
  const { apiVersion, kind } = localQueue.kind;
  const name = localQueueName(clusterQueue);
  return [
    ...entries,
    { key: 'queue', apiVersion, kind, name, labels: {}, annotations: {}, body: { spec: { clusterQueue } } },
  ];
}

export function addOwnObject(scope: Construct, naming: Naming, { namespace }: Caller, object: OwnObject): void {
  const { key, apiVersion, kind, name, labels, body } = object;
  const sync = withoutDryRun(object.isKept ? syncAnnotations(claim) : {});
  const annotations = { ...object.annotations, ...sync };
  new ApiObject(scope, key, {
    ...body,
    apiVersion,
    kind,
    metadata: metadata(naming, { name, namespace, labels, annotations }),
  });
}
