import { ApiObject, Chart } from 'cdk8s';
import type { Construct } from 'constructs';
import type { Folder } from '../core/folders.js';
import type { Caller, Naming, Run } from '../config/model.js';
import type { TextMap } from '../core/text.js';

export interface FolderChartProps {
  readonly folder: Folder;
  /** Below the output folder. */
  readonly path: string;
  /** Of objects that name none. */
  readonly namespace: string;
  /** For every object, beside the one that marks it as part of the installation. */
  readonly labels?: TextMap;
  /** Whom the files are for, as their first line says. */
  readonly owner: string;
  /** The name of the caller that it belongs to. */
  readonly caller?: string;
  /** The file of the config to look at where the output is too large. */
  readonly origin?: string;
}

/** For a caller's part of a folder, or that of one of its runs. */
export function callerFolder(folder: Folder, { name, namespace, file }: Caller, run?: Run): FolderChartProps {
  const path = `${folder.name}/${namespace}${run ? `/${run.id}` : ''}`;
  return { folder, path, namespace, owner: `caller ${name}`, caller: name, origin: run?.file ?? file };
}

/** A chart that is one Application's folder of the output. Each of its children is one file, named by the child's id. */
export class FolderChart extends Chart {
  /** cdk8s has every Chart pass for an instance of each of its subclasses. */
  static override [Symbol.hasInstance](value: unknown): value is FolderChart {
    return Function.prototype[Symbol.hasInstance].call(this, value);
  }

  constructor(
    scope: Construct,
    id: string,
    { keys }: Naming,
    readonly props: FolderChartProps,
  ) {
    const labels = { [keys.managed]: 'true', ...props.labels };
    super(scope, id, { namespace: props.namespace, labels });
  }
}

/** The chart's own objects by the name of their file, without those of the folders inside it. */
export function filesOf(chart: FolderChart): Map<string, ApiObject[]> {
  const files = chart.node.children.map((child) => [child.node.id, objectsIn(child)] as const);
  return new Map(files.filter(([, objects]) => objects.length > 0));
}

function objectsIn(construct: Construct): ApiObject[] {
  if (construct instanceof FolderChart) return [];
  const below = construct.node.children.flatMap(objectsIn);
  return ApiObject.isApiObject(construct) ? [construct, ...below] : below;
}
