// A file in config/runs/<caller>/, and one in config/schedules/<caller>/.
import * as z from 'zod';
import { isFields } from '../fields.js';
import { LIMITS } from '../limits.js';
import { schedule, timeZone } from './cron.js';
import { dnsLabel, entryName, letterFirstLabel, objectName, patterned, text, textOrEmpty } from './names.js';
import { network } from './network.js';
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
import { artifacts, checkout, when } from './transfers.js';
import { flag, integer, positiveDuration, time } from './values.js';

const subPath = scalar(['string', 'number'], (typed) =>
  /^\/|(^|\/)\.\.(\/|$)|\p{C}/u.test(typed) ? new Refusal('leaves the claim; write a relative path without ..') : typed,
);

/** `- echo a: b` is a map to YAML, and its author would make nothing of "unknown key". */
function refuseSplitLine(input: unknown, context: z.RefinementCtx): unknown {
  if (isFields(input) && !('run' in input) && Object.keys(input).some((key) => key.includes(' '))) {
    context.addIssue({ code: 'custom', message: 'holds ": ", so YAML reads it as a map; put the line in quotes' });
  }
  return input;
}

const longStep = object({
  run: text.optional().describe('A shell line, or a script that starts with #!'),
  command: argumentVector.optional().describe('A program and its arguments, run without a shell'),
  image: imageTemplate.optional().describe("This step's image; the task's"),
  when: when.optional().describe('success, failure or always: how the steps before it must have ended; success'),
  workingDir: absolutePath.optional().describe('Where it runs; /workspace'),
  ...processFields,
}).refine(
  ({ run, command }) => (run === undefined) !== (command === undefined),
  'needs either run or command; keep one',
);

const step = z.preprocess(refuseSplitLine, z.union([text.transform((run): StepInput => ({ run })), longStep]));

const matrix = mapOf(
  patterned(/^[A-Za-z_]\w*$/, 63, 'letters, _, and digits after the first'),
  list(textOrEmpty, LIMITS.combinations)
    .min(1, 'is empty, so there would be no task; add a value')
    .refine((values) => new Set(values).size === values.length, 'has a value twice; keep one'),
);

const retries = object({
  onEviction: integer(0, 10).optional().describe('New attempts after the pod was evicted or lost with its node; 0'),
  onFailure: integer(0, 10).optional().describe('New attempts after any other failure; 0'),
  onAny: integer(0, 10).optional().describe('New attempts after either, counted together; 0'),
}).refine(
  (counts) => Object.values(counts).filter(Boolean).length <= 1,
  'has more than one count, but a Job has one counter for all causes; keep one, or write onAny for both causes',
);

export const taskSchema = object({
  image: imageTemplate.describe('The image of its steps'),
  cmds: list(step, LIMITS.stepsInTask)
    .min(1, 'is empty; add a shell line')
    .describe('Steps, run in order until one fails'),
  ...processFields,
  user,
  timeout: positiveDuration.optional().describe("How long it may run; the caller's maxTaskDuration"),
  pool: entryName.optional().describe("One of the caller's allowedPools; default"),
  account: dnsLabel.optional().describe("One of the caller's accounts"),
  needs: unlessEmpty(list(dnsLabel, LIMITS.tasksInRun)).describe('Tasks that must succeed first'),
  services: unlessEmpty(
    mapOf(letterFirstLabel(55), service).superRefine(atMost(LIMITS.servicesInTask, 'services')),
  ).describe('Sidecars, reached by their names'),
  uses: unlessEmpty(list(sharedServiceKey, LIMITS.sharedServices)).describe("The caller's services that it reaches"),
  keep: keptFolders.describe('Folders that later runs of the same volumeScope find again'),
  network: network.optional().describe("open, none or {allow: [hosts]}; the caller's defaultNetwork"),
  checkout: checkout.optional().describe('Fetches a git repository before the steps'),
  matrix: unlessEmpty(matrix).describe('Variables and their values: a task for each combination'),
  retries: unlessEmpty(retries).describe('How often the task may start again; never'),
  skipIfUnchanged: list(workspacePath, 100)
    .min(1, 'is empty; name a file, or remove the key')
    .optional()
    .describe('Skips the steps where these files and the task are as at its last success'),
  artifacts: artifacts.optional().describe("Files that go to the caller's artifactStore"),
  shm: volumeSize.optional().describe('The size of /dev/shm; 64Mi'),
  scratch: unlessEmpty(mapOf(mountPath, volumeSize)).describe('Path to size: empty folders that the steps share'),
});

const workspace = object({
  claim: objectName.describe("An existing claim of the caller's namespace"),
  subPath: subPath.optional().describe('A folder inside it'),
});

function tasksOf<Task extends z.ZodType>(task: Task): z.ZodType<Record<string, z.output<Task>>> {
  return mapOf(dnsLabel, task)
    .superRefine(atMost(LIMITS.tasksInRun, 'tasks'))
    .refine((tasks) => Object.keys(tasks).length > 0, 'is empty; add a task')
    .describe('The tasks, by name');
}

export const runSchema = object({
  tasks: tasksOf(taskSchema),
  startBy: time.optional().describe('A time with a zone, after which no task starts'),
  volumeScope: text.optional().describe('Runs with the same text share their kept folders; default'),
  workspace: workspace.optional().describe('Mounts an existing claim at /workspace'),
});

/** Without the tasks' contents, which are read once the values of their matrices are filled in. */
export const runOutlineSchema = object({ ...runSchema.shape, tasks: tasksOf(z.unknown()) });

const { needs: _needs, matrix: _matrix, ...ofOneTask } = taskSchema.shape;

export const scheduleSchema = object({
  schedule: schedule.describe('A cron schedule, such as "0 3 * * *"'),
  timeZone: timeZone.optional().describe('Its time zone, such as Europe/Berlin; Etc/UTC'),
  task: object(ofOneTask).describe('The task of each tick'),
  suspend: flag.optional().describe('Starts no more ticks; false'),
  volumeScope: runSchema.shape.volumeScope,
  history: integer(1, 100).optional().describe('How many ticks stay, of those that succeed and of those that fail; 3'),
});

export type ScheduleInput = z.output<typeof scheduleSchema>;
export type RunInput = z.output<typeof runSchema>;
export type TaskInput = z.output<typeof taskSchema>;
export type StepInput = z.output<typeof longStep>;
export type ProcessInput = Pick<ServiceInput, 'env' | 'secrets' | 'resources' | 'user'>;
