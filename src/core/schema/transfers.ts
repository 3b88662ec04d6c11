// What comes into a task and goes out of it: a checkout, artifacts, and the values of providers.
import { posix } from 'node:path';
import * as z from 'zod';
import { WORKSPACE } from '../containers.js';
import { parseRepository } from '../repositories.js';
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

export const checkout = object({
  repo: repository.describe("One of the caller's allowedRepos"),
  ref: gitRef.optional().describe("A branch, a tag or a commit; the repository's HEAD"),
  depth: integer(0).optional().describe('How many commits to fetch, or 0 for all; 1'),
  path: workspacePath.optional().describe('A folder inside /workspace; /workspace itself'),
  secret: objectName.optional().describe('A Secret with a token, or with ssh-privatekey and known_hosts'),
  lfs: flag.optional().describe('Fetches the files that are in Git LFS; true'),
  submodules: flag.optional().describe('Checks out the submodules, and theirs; false'),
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

export const artifacts = object({
  paths: list(artifactPath, 100)
    .refine((paths) => paths.some(({ leavesOut }) => !leavesOut), 'has nothing to upload; name a file or a folder')
    .describe('Files and folders inside /workspace, with * and **/; a leading ! leaves out'),
  optional: flag.optional().describe('A path that matches nothing does not fail the task; false'),
  when: when.optional().describe('success, failure or always; success'),
});

// Each key may come from another layer.
export const artifactStore = object({
  url: patterned(/^s3:\/\/[a-z0-9][-a-z0-9.]*(\/(?!\.\.?(\/|$))[-\w.]+)*\/?$/, 500, 's3://bucket or s3://bucket/prefix')
    .nullish()
    .describe('s3://bucket/prefix'),
  endpoint: withoutCredentials(
    patterned(/^https?:\/\/[a-z0-9][-a-z0-9.]*(:[1-9]\d{0,4})?\/?$/, 300, 'a URL such as https://s3.example.com'),
    /@/,
    'name a Secret with secret',
  )
    .nullish()
    .describe("The S3 server; Amazon's"),
  region: patterned(/^[A-Za-z0-9][-\w]*$/, 63, 'a region such as eu-west-1')
    .nullish()
    .describe("The bucket's region; the Secret's AWS_REGION, or us-east-1"),
  secret: objectName
    .nullish()
    .describe("A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; the task's account"),
});

export const provider = object({
  image: image.describe('The image that holds its command'),
  command: z
    .union([text, argumentVector])
    .describe(
      'A shell line, or a program and its arguments. It gets the key as its last argument, and prints the value',
    ),
  audience: text.describe('Of the token, whose file PADDOCK_TOKEN_FILE names'),
  env: unlessEmpty(mapOf(variableName, textOrEmpty)).describe('Variables, as typed'),
});

export type Provider = z.output<typeof provider>;
