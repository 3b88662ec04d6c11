// What a task, a step and a service each say of their processes.
import { posix } from 'node:path';
import type * as z from 'zod';
import type { User } from '../../config/model.js';
import { WORKSPACE } from '../containers.js';
import { fullImageName } from '../images.js';
import {
  entryName,
  letterFirstLabel,
  objectName,
  patterned,
  secretKey,
  text,
  textOrEmpty,
  variableName,
} from './names.js';
import { network } from './network.js';
import { amounts, removableResources, volumeSize } from './resources.js';
import { list, mapOf, object, Refusal, scalar, unlessEmpty } from './shapes.js';
import { image, integer, NO_IMAGE } from './values.js';

export const MATRIX_VALUE = /\$\{\{ *matrix\.(\w+) *\}\}/g;

/** A schema sees a task with the values of its matrix filled in, so one that is left has no matrix. */
export const NO_MATRIX = new Refusal(
  'names a value of a matrix, and the task has none; add matrix, or write the value',
);

export const imageTemplate = scalar(['string'], (text) => {
  if (text.match(MATRIX_VALUE)) return NO_MATRIX;
  return fullImageName(text) ? text : NO_IMAGE;
});

function readPath(typed: string): string | Refusal {
  const path = posix.resolve(WORKSPACE, typed);
  return /^~|[\p{C}:$]/u.test(typed) || path.length > 1000
    ? new Refusal('is no plain path; write it out, without ~, $ or :')
    : path;
}

export const absolutePath = scalar(['string'], readPath);

export const mountPath = scalar(['string'], (typed) => {
  const path = readPath(typed);
  return typeof path === 'string' && /^\/(workspace$|$|(proc|sys|dev)(\/|$))/.test(path)
    ? new Refusal('cannot be mounted over; choose a path such as /cache')
    : path;
});

/** From /workspace, which is itself `.`. */
export const workspacePath = scalar(['string', 'number'], (typed) => {
  const path = readPath(typed);
  if (path instanceof Refusal) return path;
  const relative = posix.relative(WORKSPACE, path) || '.';
  return /^\.\.(\/|$)/.test(relative) ? new Refusal('is outside /workspace; write a path inside it') : relative;
});

export const user = scalar(['integer', 'string'], (typed): User | Refusal => {
  const [, uid, gid] = /^(\d{1,10})(?::(\d{1,10}))?$/.exec(typed) ?? [];
  return Math.max(Number(uid), Number(gid ?? 0)) < 2 ** 31
    ? { uid: Number(uid), gid: gid === undefined ? undefined : Number(gid) }
    : new Refusal('is no numeric id, and Kubernetes takes no names; write 1000 or "1000:1000"');
})
  .optional()
  .describe("uid or uid:gid; the image's, or 1000 under restricted");

// Without its leading zero, 420 could as well be Kubernetes' decimal for 0644.
const mode = scalar(['string', 'integer'], (typed) => {
  const digits = /^0o?([4-7][0-7]{2})$/.exec(typed)?.[1];
  return digits ?? new Refusal('is no mode that lets its owner read; write it in octal with a leading 0, such as 0400');
});

const secret = object({
  env: variableName.optional().describe('The variable that gets the value'),
  path: mountPath.optional().describe('The file that gets the value'),
  mode: mode.optional().describe("The file's mode, such as 0400; 0644"),
  secret: objectName.optional().describe("A Secret of the caller's namespace"),
  provider: entryName.optional().describe("One of the caller's allowedProviders"),
  key: patterned(/^[!-~]+$/, 500, 'ASCII without spaces').describe(
    "The Secret's key, or what the provider is asked for",
  ),
}).superRefine((each, context) => {
  const refuse = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', message, path });
  if ((each.env === undefined) === (each.path === undefined)) refuse('needs either env or path; keep one');
  if ((each.secret === undefined) === (each.provider === undefined))
    refuse('needs either secret or provider; keep one');
  if (each.mode !== undefined && each.path === undefined) refuse('is for a file; remove it, or write path', 'mode');
  if (each.provider === undefined)
    for (const { message } of secretKey.safeParse(each.key).error?.issues ?? []) refuse(message, 'key');
  else if (each.key.startsWith('-')) refuse("would be an option to the provider's command; remove the -", 'key');
});

/** From `secret` or `provider`, and to `env` or `path`. Its `mode` is three octal digits. */
export type SecretUse = z.output<typeof secret>;

export const processFields = {
  env: unlessEmpty(mapOf(variableName, textOrEmpty)).describe('Variables, as typed'),
  secrets: unlessEmpty(list(secret, 200)).describe('Values of Secrets or providers, as variables or files'),
  resources: unlessEmpty(object({ requests: unlessEmpty(amounts), limits: unlessEmpty(amounts) })).describe(
    "Requests and limits; the caller's defaultResources",
  ),
};

export const argumentVector = list(textOrEmpty, 1000).min(1, 'is empty; write a list such as [program, argument]');

const kept = object({
  path: mountPath.describe('Where it is mounted; relative to /workspace'),
  size: volumeSize.optional().describe("The claim's size; the caller's volumeSize"),
});

export const keptFolders = unlessEmpty(list(kept, 20));

// A task's service, and one that a caller's tasks share.

const ports = list(integer(1, 65_535), 100);

export const service = object({
  image: imageTemplate.describe("The service's image"),
  cmd: text.optional().describe("A shell line; the image's own command"),
  args: argumentVector.optional().describe("Arguments for the image's own entry point"),
  ...processFields,
  user,
  ports: unlessEmpty(ports).describe('The TCP ports that it listens on'),
  healthcheck: text.optional().describe('A shell line that succeeds once it is ready; its first port answers'),
}).refine(({ cmd, args }) => cmd === undefined || args === undefined, 'has cmd and args; keep one');

export const sharedServiceKey = letterFirstLabel(40);

/** As one layer writes it: any key may be left to another. */
export const sharedService = object({
  image: image.nullish().describe("The service's image"),
  cmd: text.nullish().describe("A shell line; the image's own command"),
  args: argumentVector.nullish().describe("Arguments for the image's own entry point"),
  env: unlessEmpty(mapOf(variableName, textOrEmpty.nullable()).nullable()).describe('Variables, as typed'),
  secrets: processFields.secrets.nullish().describe('Values of Secrets, as variables or files'),
  resources: unlessEmpty(removableResources.nullable()).describe("Requests and limits; the caller's defaultResources"),
  // The null keeps a lower layer's group from being merged in.
  user: user
    .transform((ids) => ids && { uid: ids.uid, gid: ids.gid ?? null })
    .nullish()
    .describe("uid or uid:gid; the image's, or 1000 under restricted"),
  ports: unlessEmpty(ports.nullable()).describe('The TCP ports on which its users reach it'),
  healthcheck: text.nullish().describe('A shell line that succeeds while it is ready; its first port answers'),
  network: network.nullish().describe("open, none or {allow: [hosts]}; the caller's defaultNetwork"),
  keep: keptFolders.nullish().describe('Folders that outlive an edit, a restart and its removal'),
  pool: entryName.nullish().describe("One of the caller's allowedPools; default"),
});

export type ServiceInput = z.output<typeof service>;
