// What a task, a step and a service each say of their processes.
import { posix } from 'node:path';
import type * as z from 'zod';
import { WORKSPACE } from '../containers.js';
import { fullImageName } from '../images.js';
import { optional, removable, required } from './keys.js';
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
import { removableResources, resources, volumeSize } from './resources.js';
import { list, mapOf, object, Refusal, scalar, unlessEmpty } from './shapes.js';
import { image, integer, NO_IMAGE } from './values.js';

export const MATRIX_VALUE = /\$\{\{ *matrix\.(\w+) *\}\}/g;

/** A matrix's values are filled in before the schema runs. If a placeholder is left, the task has no matrix. */
export const NO_MATRIX = new Refusal(
  'refers to a matrix value, but the task has no matrix; add matrix, or write the value',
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

/** A path relative to /workspace. /workspace itself is `.`. */
export const workspacePath = scalar(['string', 'number'], (typed) => {
  const path = readPath(typed);
  if (path instanceof Refusal) return path;
  const relative = posix.relative(WORKSPACE, path) || '.';
  return /^\.\.(\/|$)/.test(relative) ? new Refusal('is outside /workspace; write a path inside it') : relative;
});

export interface User {
  readonly uid: number;
  readonly gid?: number;
}

const userIds = scalar(['integer', 'string'], (typed): User | Refusal => {
  const [, uid, gid] = /^(\d{1,10})(?::(\d{1,10}))?$/.exec(typed) ?? [];
  return Math.max(Number(uid), Number(gid ?? 0)) < 2 ** 31
    ? { uid: Number(uid), gid: gid === undefined ? undefined : Number(gid) }
    : new Refusal('is no numeric id, and Kubernetes takes no names; write 1000 or "1000:1000"');
});

export const user = optional(userIds, {
  description: 'The numeric user to run as: uid, or uid:gid.',
  example: '1000:1000',
  unset: "the image's user, or 1000 under podSecurity: restricted",
});

// Without its leading zero, 420 could as well be Kubernetes' decimal for 0644.
const mode = scalar(['string', 'integer'], (typed) => {
  const digits = /^0o?([4-7][0-7]{2})$/.exec(typed)?.[1];
  return (
    digits ??
    new Refusal('is not a file mode that lets the owner read; write it in octal with a leading 0, such as 0400')
  );
});

const secret = object({
  env: optional(variableName, {
    description: 'The variable that gets the value. Write either env or path.',
    example: 'NPM_TOKEN',
  }),
  path: optional(mountPath, { description: 'The file that gets the value.', example: '/secrets/token' }),
  mode: optional(mode, { description: "The file's mode, in octal with a leading 0.", example: '0400', unset: '0644' }),
  secret: optional(objectName, {
    description: "The Secret in the caller's namespace that holds the value. Write either secret or provider.",
    example: 'npm',
  }),
  provider: optional(entryName, {
    description:
      "The provider that fetches the value, for steps only. It must be one of the caller's allowedProviders.",
    example: 'vault',
  }),
  key: required(patterned(/^[!-~]+$/, 500, 'ASCII without spaces'), {
    description: 'The key in the Secret, or the key that the provider is asked for.',
    example: 'token',
  }),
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
  env: optional(unlessEmpty(mapOf(variableName, textOrEmpty)), {
    description: 'Environment variables.',
    example: { NODE_ENV: 'test' },
  }),
  secrets: optional(unlessEmpty(list(secret, 200)), {
    description: 'Secret values, each given as a variable or as a file.',
    example: [{ env: 'NPM_TOKEN', secret: 'npm', key: 'token' }],
  }),
  resources: optional(unlessEmpty(resources), {
    description: 'Resource requests and limits.',
    example: { requests: { cpu: 1 }, limits: { memory: '2Gi' } },
    unset: "the caller's defaultResources",
  }),
};

export const argumentVector = list(textOrEmpty, 1000).min(1, 'is empty; write a list such as [program, argument]');

const kept = object({
  path: required(mountPath, {
    description: 'Where the folder is mounted. A relative path starts at /workspace.',
    example: 'node_modules',
  }),
  size: optional(volumeSize, {
    description: "The size of the folder's claim.",
    example: '5Gi',
    unset: "the caller's volumeSize",
  }),
});

export const keptFolders = unlessEmpty(list(kept, 20));

const ports = unlessEmpty(list(integer(1, 65_535), 100));

/** A sidecar of one task. */
export const service = object({
  image: required(imageTemplate, { description: "The service's image.", example: 'postgres:17' }),
  cmd: optional(text, {
    description: 'A shell line that starts the service. Write cmd or args, not both.',
    example: 'redis-server --save ""',
    unset: "the image's own command",
  }),
  args: optional(argumentVector, {
    description: "Arguments for the image's own entry point.",
    example: ['-c', 'fsync=off'],
  }),
  ...processFields,
  user,
  ports: optional(ports, { description: 'The TCP ports on which the service listens.', example: [5432] }),
  healthcheck: optional(text, {
    description: 'A shell line that succeeds when the service is ready.',
    example: 'pg_isready',
    unset: 'the service is ready when its first port answers',
  }),
}).refine(({ cmd, args }) => cmd === undefined || args === undefined, 'has cmd and args; keep one');

export const sharedServiceKey = letterFirstLabel(40);

/** A service that a caller's tasks share, as one layer writes it: any key may be left to another layer. */
export const sharedService = object({
  image: removable(image, service.shape.image.docs),
  cmd: removable(text, service.shape.cmd.docs),
  args: removable(argumentVector, service.shape.args.docs),
  env: removable(unlessEmpty(mapOf(variableName, textOrEmpty.nullable())), processFields.env.docs),
  secrets: removable(unlessEmpty(list(secret, 200)), processFields.secrets.docs),
  resources: removable(unlessEmpty(removableResources), processFields.resources.docs),
  // `gid: null` removes a lower layer's group, which would otherwise be merged with this uid.
  user: removable(
    userIds.transform(({ uid, gid }) => ({ uid, gid: gid ?? null })),
    user.docs,
  ),
  ports: removable(ports, service.shape.ports.docs),
  healthcheck: removable(text, service.shape.healthcheck.docs),
  network: removable(network, {
    description: 'What the service may reach: open, none, or a list of allowed hosts.',
    example: 'none',
    unset: "the caller's defaultNetwork",
  }),
  keep: removable(keptFolders, {
    description: 'Folders whose data stays when the service is edited, restarted or removed.',
    example: [{ path: '/data', size: '5Gi' }],
  }),
  pool: removable(entryName, {
    description: "The pool in which the service runs. It must be one of the caller's allowedPools.",
    example: 'storage',
    unset: 'the pool named default',
  }),
});

export type ServiceInput = z.output<typeof service>;
