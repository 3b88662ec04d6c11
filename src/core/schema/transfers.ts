// What comes into a task and goes out of it: a checkout, artifacts, and the values of providers.
import { posix } from 'node:path';
import * as z from 'zod';
import { WORKSPACE } from '../containers.js';
import { parseRepository } from '../repositories.js';
import { optional, removable, required } from './keys.js';
import { objectName, patterned, text, textOrEmpty, variableName } from './names.js';
import { argumentVector, MATRIX_VALUE, NO_MATRIX, workspacePath } from './process.js';
import { list, mapOf, object, oneOf, Refusal, scalar, unlessEmpty, withoutCredentials } from './shapes.js';
import { flag, image, integer, URL_CREDENTIALS } from './values.js';

export const when = oneOf('success', 'failure', 'always');

const repository = withoutCredentials(
  scalar(['string'], (url) =>
    !url.includes('*') && parseRepository(url)
      ? url
      : new Refusal(
          'is no plain git URL; write https://git.example.com/acme/shop.git or git@git.example.com:acme/shop.git',
        ),
  ),
  URL_CREDENTIALS,
  'name a Secret with secret',
);

export const repositoryPattern = withoutCredentials(
  scalar(['string'], (pattern) =>
    pattern === '*' || parseRepository(pattern)
      ? pattern
      : new Refusal('is no git URL; write one with *, such as https://git.example.com/acme/*'),
  ),
  URL_CREDENTIALS,
  'remove them',
);

export const gitRef = patterned(/^(?![-+/])(?!.*\.\.)[^\s\p{C}~^:?*[\\]+$/u, 255, 'a branch, a tag or a commit');

export const checkoutSchema = object({
  repo: required(repository, {
    description: "The repository's URL. It must match the caller's allowedRepos.",
    example: 'https://git.example.com/acme/shop.git',
  }),
  ref: optional(gitRef, {
    description: 'A branch, a tag or a commit.',
    example: 'v1.2.0',
    unset: "the repository's HEAD",
  }),
  depth: optional(integer(0), { description: 'How many commits to fetch. 0 fetches all.', example: 0, default: 1 }),
  path: optional(workspacePath, {
    description: 'The folder to check out into, from /workspace.',
    example: 'shop',
    default: '.',
  }),
  secret: optional(objectName, {
    description: 'A Secret with a token for https, or with ssh-privatekey and known_hosts for ssh.',
    example: 'git',
  }),
  lfs: optional(flag, {
    description: 'Whether to fetch the files that are in Git LFS.',
    example: false,
    default: true,
  }),
  submodules: optional(flag, {
    description: 'Whether to check out submodules, recursively.',
    example: true,
    default: false,
  }),
});

/** Every character but `*` and a leading `!` is itself, so a `$` or a `:` is no mistake here. */
const artifactPath = scalar(['string', 'number'], (typed) => {
  if (typed.match(MATRIX_VALUE)) return NO_MATRIX;
  if (/\p{C}/u.test(typed) || typed.length > 1000) return new Refusal('is no plain path; write it on one line');
  if (typed === '!') return new Refusal('leaves nothing out; write a path after the !');
  const path = posix.relative(WORKSPACE, posix.resolve(WORKSPACE, typed.replace(/^!/, '')));
  if (/^\.\.(\/|$)/.test(path)) return new Refusal('is outside /workspace; write a path inside it');
  return { pattern: path.replace(/(?<=^|\/)\*\*(\/\*\*)+(?=\/|$)/g, '**') || '*', leavesOut: typed.startsWith('!') };
});

const artifactPaths = list(artifactPath, 100).refine(
  (paths) => paths.some(({ leavesOut }) => !leavesOut),
  'has nothing to upload; name a file or a folder',
);

export const artifactsSchema = object({
  paths: required(artifactPaths, {
    description:
      'The files and folders to upload, from /workspace. A path may contain * and **/. A path that starts with ! is left out.',
    example: ['dist', '!dist/**/*.map'],
  }),
  optional: optional(flag, {
    description: 'Whether the task still succeeds if a path matches nothing.',
    example: true,
    default: false,
  }),
  when: optional(when, {
    description: 'How the steps must have ended for the upload to happen.',
    example: 'always',
    default: 'success',
  }),
});

const bucketURL = patterned(
  /^s3:\/\/[a-z0-9][-a-z0-9.]*(\/(?!\.\.?(\/|$))[-\w.]+)*\/?$/,
  500,
  's3://bucket or s3://bucket/prefix',
);

const endpointURL = withoutCredentials(
  patterned(/^https?:\/\/[a-z0-9][-a-z0-9.]*(:[1-9]\d{0,4})?\/?$/, 300, 'a URL such as https://s3.example.com'),
  /@/,
  'name a Secret with secret',
);

export const artifactStore = object({
  url: removable(bucketURL, {
    description: 'The bucket, with an optional prefix.',
    example: 's3://acme-artifacts/ana',
  }),
  endpoint: removable(endpointURL, {
    description: 'The URL of the S3 server.',
    example: 'https://s3.example.com',
    unset: 'Amazon S3',
  }),
  region: removable(patterned(/^[A-Za-z0-9][-\w]*$/, 63, 'a region such as eu-west-1'), {
    description: "The bucket's region.",
    example: 'eu-west-1',
    unset: 'AWS_REGION in the Secret, or else us-east-1',
  }),
  secret: removable(objectName, {
    description: 'A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Runs cannot read it.',
    example: 'artifact-store',
    unset: "the workload identity of the task's account",
  }),
});

export const provider = object({
  image: required(image, { description: 'The image that holds the command.', example: 'ghcr.io/acme/vault-get:1' }),
  command: required(z.union([text, argumentVector]), {
    description:
      'A shell line, or a program and its arguments. It gets the key as its last argument, and prints the value.',
    example: ['vault-get', '--role', 'ci'],
  }),
  audience: required(text, {
    description:
      'The audience of the ServiceAccount token that the command gets. PADDOCK_TOKEN_FILE names the file that holds the token.',
    example: 'vault',
  }),
  env: optional(unlessEmpty(mapOf(variableName, textOrEmpty)), {
    description: 'Environment variables for the command.',
    example: { VAULT_ADDR: 'https://vault.example.com' },
  }),
});

export type Provider = z.output<typeof provider>;
