// A file in config/runs/<caller>/, and one in config/schedules/<caller>/.
import * as z from 'zod';
import { WORKSPACE } from '../containers.js';
import { isFields } from '../fields.js';
import { LIMITS } from '../limits.js';
import { schedule, timeZone } from './cron.js';
import { optional, required } from './keys.js';
import { dnsLabel, entryName, letterFirstLabel, objectName, patterned, text, textOrEmpty } from './names.js';
import { taskNetwork } from './network.js';
import {
  absolutePath,
  argumentVector,
  imageTemplate,
  keptFolders,
  mountPath,
  processFields,
  service,
  sharedServiceKey,
  user,
  workspacePath,
  type ServiceInput,
} from './process.js';
import { volumeSize } from './resources.js';
import { atMost, list, mapOf, object, Refusal, scalar, unlessEmpty } from './shapes.js';
import { artifactsSchema, checkoutSchema, when } from './transfers.js';
import { flag, integer, positiveDuration, time } from './values.js';

const subPath = scalar(['string', 'number'], (typed) =>
  /^\/|(^|\/)\.\.(\/|$)|\p{C}/u.test(typed)
    ? new Refusal('is outside the claim; write a relative path without ..')
    : typed,
);

/** YAML reads `- echo a: b` as a map, and the error "unknown key" would only confuse its author. */
function refuseSplitLine(input: unknown, context: z.RefinementCtx): unknown {
  if (isFields(input) && !('run' in input) && Object.keys(input).some((key) => key.includes(' '))) {
    context.addIssue({ code: 'custom', message: 'holds ": ", so YAML reads it as a map; put the line in quotes' });
  }
  return input;
}

export const stepSchema = object({
  run: optional(text, {
    description: 'A shell line, or a script that starts with #!. Write either run or command.',
    example: 'npm test',
  }),
  command: optional(argumentVector, {
    description: 'A program and its arguments, run without a shell.',
    example: ['make', 'test'],
  }),
  image: optional(imageTemplate, {
    description: 'The image of this step.',
    example: 'golang:1.24',
    unset: "the task's image",
  }),
  when: optional(when, {
    description: 'How the earlier steps must have ended for this step to run.',
    example: 'always',
    default: 'success',
  }),
  workingDir: optional(absolutePath, {
    description: 'The folder in which the step runs. A relative path starts at /workspace.',
    example: 'frontend',
    default: WORKSPACE,
  }),
  ...processFields,
}).refine(
  ({ run, command }) => (run === undefined) !== (command === undefined),
  'needs either run or command; keep one',
);

const step = z.preprocess(refuseSplitLine, z.union([text.transform((run): StepInput => ({ run })), stepSchema]));

const matrix = mapOf(
  patterned(/^[A-Za-z_]\w*$/, 63, 'letters, _, and digits after the first'),
  list(textOrEmpty, LIMITS.combinations)
    .min(1, 'is empty, so there would be no task; add a value')
    .refine((values) => new Set(values).size === values.length, 'has a value twice; keep one'),
);

export const retriesSchema = object({
  onEviction: optional(integer(0, 10), {
    description: 'How often to start again after the pod was evicted, or lost with its node.',
    example: 2,
    default: 0,
  }),
  onFailure: optional(integer(0, 10), {
    description: 'How often to start again after any other failure.',
    example: 1,
    default: 0,
  }),
  onAny: optional(integer(0, 10), {
    description: 'How often to start again after an eviction or a failure, counted together.',
    example: 3,
    default: 0,
  }),
}).refine(
  (counts) => Object.values(counts).filter(Boolean).length <= 1,
  'has more than one count, but a Job has one counter for all causes; keep one, or write onAny for both causes',
);

const services = mapOf(letterFirstLabel(55), service).superRefine(atMost(LIMITS.servicesInTask, 'services'));

export const taskSchema = object({
  image: required(imageTemplate, { description: "The image of the task's steps.", example: 'node:22' }),
  cmds: required(list(step, LIMITS.stepsInTask).min(1, 'is empty; add a shell line'), {
    description: 'The steps, which run in order until one fails. A step is a shell line, or a map.',
    example: ['npm ci', 'npm test'],
  }),
  ...processFields,
  user,
  timeout: optional(positiveDuration, {
    description:
      'How long the task may run. Pulling images and waiting in the gate count, but waiting in the queue does not.',
    example: '20m',
    unset: "the caller's maxTaskDuration",
  }),
  pool: optional(entryName, {
    description: "The pool in which the task runs. It must be one of the caller's allowedPools.",
    example: 'gpu',
    unset: 'the pool named default',
  }),
  account: optional(dnsLabel, { description: "Which of the caller's accounts the task runs as.", example: 'deploy' }),
  needs: optional(unlessEmpty(list(dnsLabel, LIMITS.tasksInRun)), {
    description: 'Tasks of the same run that must succeed or be skipped first. The task gets their values.',
    example: ['build'],
  }),
  when: optional(when, {
    description: 'How the earlier tasks must have ended for this task to run. It needs Kubernetes 1.31.',
    example: 'always',
    default: 'success',
  }),
  if: optional(text, {
    description:
      'A shell line that runs before the steps. Exit code 1 skips the task, and a higher code fails it. It needs Kubernetes 1.31.',
    example: 'test "$BRANCH" = main',
  }),
  services: optional(unlessEmpty(services), {
    description: 'Sidecars that start before the steps, in the order written. The steps reach each one by its name.',
    example: { cache: { image: 'redis:7', ports: [6379] } },
  }),
  uses: optional(unlessEmpty(list(sharedServiceKey, LIMITS.sharedServices)), {
    description: "The caller's shared services that the task may reach.",
    example: ['db'],
  }),
  keep: optional(keptFolders, {
    description:
      'Folders that stay on a claim, so that the same task in a later run with the same volumeScope finds them again.',
    example: [{ path: 'node_modules' }],
  }),
  network: optional(taskNetwork, {
    description:
      'What the task may reach: open, none, or a list of allowed hosts. With learn, it reaches any public host through a proxy, which records the hosts.',
    example: { allow: ['registry.npmjs.org'] },
    unset: "the caller's defaultNetwork",
  }),
  checkout: optional(checkoutSchema, {
    description: 'A git repository to fetch before the steps.',
    example: { repo: 'https://git.example.com/acme/shop.git', ref: 'main' },
  }),
  matrix: optional(unlessEmpty(matrix), {
    description: 'Variables and their values. Paddock makes one task for each combination.',
    example: { NODE: [20, 22] },
  }),
  retries: optional(unlessEmpty(retriesSchema), {
    description: 'How often the task may start again. Write only one of the three counts.',
    example: { onEviction: 2 },
    unset: 'the task never starts again',
  }),
  skipIfUnchanged: optional(list(workspacePath, 100).min(1, 'is empty; name a file, or remove the key'), {
    description:
      'Skips the steps if these files, the task and the values that it gets are the same as when it last succeeded. The task needs a kept folder.',
    example: ['package-lock.json'],
  }),
  artifacts: optional(artifactsSchema, {
    description: "Files to upload to the caller's artifactStore after the steps.",
    example: { paths: ['dist'] },
  }),
  shm: optional(volumeSize, {
    description: 'The size of /dev/shm. What the steps store there counts as their memory.',
    example: '1Gi',
    unset: "the container runtime's size, usually 64Mi",
  }),
  scratch: optional(unlessEmpty(mapOf(mountPath, volumeSize)), {
    description: 'Empty folders that the steps share. Each entry is a path and a size.',
    example: { '/tmp/build': '2Gi' },
  }),
});

const workspace = object({
  claim: required(objectName, {
    description: "The name of a claim that exists in the caller's namespace.",
    example: 'datasets',
  }),
  subPath: optional(subPath, {
    description: 'The folder inside the claim to mount.',
    example: 'shop',
    unset: 'the whole claim',
  }),
});

function tasksOf<Task extends z.ZodType>(task: Task): z.ZodType<Record<string, z.output<Task>>> {
  return mapOf(dnsLabel, task)
    .superRefine(atMost(LIMITS.tasksInRun, 'tasks'))
    .refine((tasks) => Object.keys(tasks).length > 0, 'is empty; add a task');
}

export const runSchema = object({
  tasks: required(tasksOf(taskSchema), {
    description: 'The tasks, by name. Each becomes a Job.',
    example: { test: { image: 'node:22', cmds: ['npm test'] } },
  }),
  defaults: optional(unlessEmpty(z.record(z.string(), z.unknown())), {
    description:
      "Keys of a task, for every task of the run. Maps merge with a task's own, lists are replaced, and null removes.",
    example: { image: 'node:22', network: 'none' },
  }),
  startBy: optional(time, {
    description: 'A time with a zone. No task of the run starts after it.',
    example: '2030-01-31T12:00:00Z',
  }),
  volumeScope: optional(text, {
    description: 'Runs with the same volumeScope share their kept folders.',
    example: 'shop-main',
    default: 'default',
  }),
  workspace: optional(workspace, {
    description: 'Mounts an existing claim at /workspace.',
    example: { claim: 'datasets' },
  }),
});

/** Without the tasks' contents, which are read once the values of their matrices are filled in. */
export const runOutlineSchema = object({ ...runSchema.shape, tasks: tasksOf(z.unknown()) });

const { needs: _needs, when: _when, if: _if, matrix: _matrix, ...ofOneTask } = taskSchema.shape;

export const scheduleSchema = object({
  schedule: required(schedule, {
    description: 'The cron schedule, as for a CronJob. A schedule that is never due is refused.',
    example: '0 3 * * *',
  }),
  timeZone: optional(timeZone, {
    description: 'The time zone of the schedule.',
    example: 'Europe/Berlin',
    default: 'Etc/UTC',
  }),
  task: required(object(ofOneTask), {
    description: 'The task that runs each time. It has the keys of a task in a run, except needs, when, if and matrix.',
    example: { image: 'alpine:3', cmds: ['date'] },
  }),
  suspend: optional(flag, { description: 'Whether to stop starting new Jobs.', example: true, default: false }),
  volumeScope: runSchema.shape.volumeScope,
  history: optional(integer(1, 100), {
    description: 'How many successful Jobs stay on the cluster. As many failed Jobs stay too.',
    example: 10,
    default: 3,
  }),
});

export type ScheduleInput = z.output<typeof scheduleSchema>;
export type RunInput = z.output<typeof runSchema>;
export type TaskInput = z.output<typeof taskSchema>;
export type StepInput = z.output<typeof stepSchema>;
export type ProcessInput = Pick<ServiceInput, 'env' | 'secrets' | 'resources' | 'user'>;
