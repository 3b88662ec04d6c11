// A task's service, and one that a caller's tasks share.
import type * as z from 'zod';
import { entryName, letterFirstLabel, text, textOrEmpty, variableName } from './names.js';
import { network } from './network.js';
import { argumentVector, imageTemplate, keptFolders, processFields, user } from './process.js';
import { removableResources } from './resources.js';
import { list, mapOf, object, unlessEmpty } from './shapes.js';
import { image, integer } from './values.js';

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
