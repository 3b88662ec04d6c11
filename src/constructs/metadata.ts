import { syncAnnotations } from '../core/sync-options.js';
import type { Content } from '../core/folders.js';
import type { Naming } from '../config/model.js';
import { ifAny } from '../core/collections.js';
import { managedLabels } from '../core/labels.js';
import type { TextMap } from '../core/text.js';
import type { k8s } from './k8s.js';

export interface MetadataProps {
  readonly name: string;
  readonly namespace?: string;
  /** What the object is, which gives its annotations for Argo CD. */
  readonly content?: Content;
  readonly labels?: TextMap;
  readonly annotations?: TextMap;
}

export function metadata(
  { keys }: Naming,
  { name, namespace, content, labels, annotations }: MetadataProps,
): k8s.ObjectMeta {
  return {
    name,
    namespace,
    labels: { ...labels, ...managedLabels(keys) },
    annotations: ifAny({ ...annotations, ...(content && syncAnnotations(content)) }),
  };
}
