// The pages of config keys, from the schemas that also check a config.
import { stringify } from 'yaml';
import * as z from 'zod';
import { callerSchema } from '../../lib/core/schema/caller-settings.js';
import { folderKeys, mainFileSchema } from '../../lib/core/schema/installation.js';
import { docsOf } from '../../lib/core/schema/keys.js';
import { ports, range } from '../../lib/core/schema/network.js';
import { runSchema, scheduleSchema } from '../../lib/core/schema/run.js';
import { duration, durationOrForever, image, positiveDuration, time } from '../../lib/core/schema/values.js';
import { anchorOf, code, fenced, paragraphs, prose } from './markdown.mjs';

/** To JSON Schema, these are all just text. */
const TYPE_NAMES = new Map([
  [duration, 'duration'],
  [positiveDuration, 'duration'],
  [durationOrForever, 'duration or `forever`'],
  [time, 'time'],
  [image, 'image'],
  [range, 'address range'],
  [ports, 'list of ports'],
]);

/** A scalar lists all the JSON types that YAML may give it, and the one that it stands for first. */
function scalarNameOf([first = 'any value', second]) {
  if (first === 'number') return 'quantity';
  return first === 'integer' && second === 'string' ? 'integer or string' : first;
}

function jsonSchemaOf(schema) {
  const override = ({ zodSchema, jsonSchema }) => {
    jsonSchema.docs ??= docsOf(zodSchema);
    // A schema with a description is a copy, and knows its original.
    jsonSchema.typeName ??= TYPE_NAMES.get(zodSchema) ?? TYPE_NAMES.get(zodSchema._zod.parent);
  };
  return z.toJSONSchema(schema, { io: 'input', override });
}

/** `null` is left out, since it only removes a setting. */
const formsOf = (node) => (node.anyOf ? node.anyOf.flatMap(formsOf) : node.type === 'null' ? [] : [node]);

function typeOf(node) {
  return node.typeName ?? [...new Set(formsOf(node).map(typeOfForm))].join(', or ');
}

function typeOfForm(form) {
  if (form.typeName) return form.typeName;
  if (form.enum) return new Intl.ListFormat('en', { type: 'disjunction' }).format(form.enum.map(code));
  if (form.properties) return 'map';
  if (form.items) return `list of ${pluralOf(form.items)}`;
  if (form.additionalProperties) return `map of ${pluralOf(form.additionalProperties)}`;
  return scalarNameOf([form.type].flat());
}

function pluralOf(node) {
  const plural = (type) =>
    type.replace(/^(list|map)( of .*)?$/, '$1s$2').replace(/(string|integer|range|value)$/, '$1s');
  return formsOf(node).map(typeOfForm).map(plural).join(' or ').replace('quantity', 'quantities');
}

/** The fixed keys one level down. In a path, `NAME` stands for an entry of a map, and `[]` for an item of a list. */
function keysIn(node, path = '') {
  return formsOf(node).flatMap((form) => {
    if (form.items) return keysIn(form.items, `${path}[]`);
    if (!form.properties) return form.additionalProperties ? keysIn(form.additionalProperties, `${path}.NAME`) : [];
    return Object.entries(form.properties).map(([name, value]) => {
      const key = { path: path ? `${path}.${name}` : name, value, isRequired: form.required?.includes(name) };
      if (!value.docs?.description || value.docs.example === undefined) {
        throw new Error(`the key ${key.path} lacks a description or an example; declare it as in core/schema/keys.ts`);
      }
      return key;
    });
  });
}

const inline = (value) =>
  code(
    stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, singleQuote: true, lineWidth: 0 }).trim(),
  );

/** Editors show a description as plain text, so it has no backticks around names of keys and variables. */
const withNamesAsCode = (text) => prose(text.replace(/\b([a-z]+[A-Z]\w*|[A-Z]+_[A-Z_]+)\b/g, code));

function factsOf({ value, isRequired }) {
  const { default: fixed, unset } = value.docs;
  const fallback = unset ? withNamesAsCode(unset) : fixed === undefined ? 'not set' : inline(fixed);
  return `Type: ${typeOf(value)}. ${isRequired ? 'Required' : `Default: ${fallback}`}.`;
}

const signatureOf = ({ value }) => JSON.stringify(keysIn(value).map((key) => key.value));

/** A list item for each key below `parent`. `seen` has the key under which each set of keys is listed. */
function itemsBelow(parent, seen) {
  const keys = keysIn(parent.value, parent.path);
  if (keys.length === 0) return [];
  const first = seen.get(signatureOf(parent)) ?? parent.path;
  if (first !== parent.path) return [`- ${code(parent.path)} has the same keys as ${code(first)}.`];
  seen.set(signatureOf(parent), first);
  return keys.flatMap((key) => [
    `- **${code(key.path)}**: ${withNamesAsCode(key.value.docs.description)} ${factsOf(key)} Example: ${inline(key.value.docs.example)}.`,
    ...itemsBelow(key, seen),
  ]);
}

/** A section for each key of `node`. `elsewhere` has a link for the keys whose contents are listed in another place. */
function sectionsOf(node, elsewhere = {}) {
  const keys = keysIn(node);
  const seen = new Map(keys.toReversed().map((key) => [signatureOf(key), key.path]));
  const sectionOf = (key) =>
    paragraphs(
      `### ${code(key.path)}`,
      fenced('yaml', stringify({ [key.path]: key.value.docs.example }, { singleQuote: true })),
      withNamesAsCode(key.value.docs.description),
      factsOf(key),
      elsewhere[key.path] ?? itemsBelow(key, seen).join('\n'),
    );
  const index = keys.map(({ path }) => `[${code(path)}](#${anchorOf(path)})`).join(', ');
  return paragraphs(index, keys.map(sectionOf));
}

const HOW_TO_READ = `[Values](files.md#values) says how to write durations, quantities and ports. In the path of a key,
\`NAME\` stands for a name that you choose, and \`[]\` for an item of a list.`;

export function keyPages() {
  const mainFile = mainFileSchema().extend(folderKeys);
  const [main, caller, run, schedule] = [mainFile, callerSchema, runSchema, scheduleSchema].map(jsonSchemaOf);
  const settings = 'It has [the keys of a caller](caller.md), except `subject`, `profiles` and `namespace`.';
  return {
    installation: paragraphs(
      '# paddock.yaml',
      `The file \`config/paddock.yaml\` describes the whole installation. Choose \`name\`, \`labelDomain\` and the prefixes
before the first sync, because the names on the cluster are made from them.`,
      HOW_TO_READ,
      '## Keys',
      sectionsOf(main, {
        defaults: settings,
        profiles: settings.replace('It', 'Each profile'),
        callers: 'Each entry has [the keys of a caller](caller.md).',
      }),
    ),
    caller: paragraphs(
      '# A caller',
      `A caller is a file \`config/callers/NAME.yaml\`, or an entry of \`callers\` in \`paddock.yaml\`. Every key but
\`subject\`, \`profiles\` and \`namespace\` can also stand in \`defaults\` or in a profile.
[How settings merge](files.md#how-settings-merge) says which of them wins.`,
      HOW_TO_READ,
      '## Keys',
      sectionsOf(caller),
    ),
    run: paragraphs(
      '# A run',
      `A run is a file \`config/runs/CALLER/ID.yaml\`. A task's steps are described under [\`cmds\`](#cmds), and its
sidecars under [\`services\`](#services).`,
      HOW_TO_READ,
      '## Keys of a run',
      sectionsOf(run, { tasks: 'Each entry has [the keys of a task](#keys-of-a-task).' }),
      '## Keys of a task',
      sectionsOf(run.properties.tasks.additionalProperties),
    ),
    schedule: paragraphs(
      '# A schedule',
      `A schedule is a file \`config/schedules/CALLER/NAME.yaml\`. Paddock makes a CronJob of it.
[Run on a schedule](../how-to/run-on-a-schedule.md) has a whole example.`,
      '## Keys',
      sectionsOf(schedule, { task: 'See [the keys of a task](run.md#keys-of-a-task).' }),
    ),
  };
}
