// The JSON Schemas that give editors completion, and the comment by which a file names its own.
import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import * as z from 'zod';
import { repositoryOf } from '../../core/git.js';
import { callerSchema } from '../../core/schema/caller-settings.js';
import { folderKeys, mainFileSchema } from '../../core/schema/installation.js';
import { runSchema, scheduleSchema } from '../../core/schema/run.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;
type SchemaName = 'paddock' | 'caller' | 'run' | 'schedule';

const schemaFile = (name: SchemaName): string => `lib/schemas/${name}.json`;

/** Their texts, by their files in the package. The build writes them. */
export function jsonSchemas(): Map<string, string> {
  const entry = (name: SchemaName, title: string, schema: JsonSchema): [string, string] => [
    schemaFile(name),
    `${JSON.stringify({ title, ...schema }, null, 2)}\n`,
  ];
  return new Map([
    entry('paddock', 'Paddock installation', mainJsonSchema()),
    entry('caller', 'Paddock caller', { ...toJsonSchema(callerSchema), ...WITH_IDENTITY }),
    entry('run', 'Paddock run', toJsonSchema(runSchema)),
    entry('schedule', 'Paddock schedule', toJsonSchema(scheduleSchema)),
  ]);
}

const requiring = (key: string): JsonSchema => ({ type: 'object', properties: { [key]: {} }, required: [key] });
const WITH_IDENTITY: JsonSchema = { anyOf: [requiring('subject'), requiring('namespace')] };

/** Draft 7 is the newest that every editor's YAML support reads. */
function toJsonSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
}

function mainJsonSchema(): JsonSchema {
  const keys = mainFileSchema().extend(folderKeys);
  const callers: JsonSchema = { type: ['object', 'null'], additionalProperties: WITH_IDENTITY };
  return {
    ...overBase(toJsonSchema(keys)),
    type: 'object',
    if: requiring('extends'),
    else: { required: ['argocd'], properties: { argocd: requiring('repoURL'), callers } },
  };
}

/** A file that extends another may leave any key to its base, and remove any with `null`. */
function overBase(schema: JsonSchema): JsonSchema {
  const { type, properties, additionalProperties: others } = schema;
  const entries = Object.entries(properties ?? {}).map(([key, each]) => [key, overBase(each as JsonSchema)] as const);
  return {
    ...schema,
    required: undefined,
    type: type && [...new Set([type, 'null' as const].flat())],
    enum: schema.enum && [...schema.enum, null],
    properties: properties && Object.fromEntries(entries),
    additionalProperties: typeof others === 'object' ? overBase(others) : others,
  };
}

/** The first line for a new file. Empty where the repository has not installed Paddock, so it has no schemas. */
export function schemaComment(name: SchemaName, file: string): string {
  const schema = join(repositoryOf(file) ?? '.', 'node_modules/cdk8s-paddock', schemaFile(name));
  if (!existsSync(schema)) return '';
  return `# yaml-language-server: $schema=${relative(dirname(file), schema).replaceAll(sep, '/')}\n`;
}
