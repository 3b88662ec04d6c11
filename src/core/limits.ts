/** Bounds on the input, far above real use. Past them Paddock refuses at once instead of running out of memory. */
export const LIMITS = {
  fileBytes: 8 * 1024 * 1024,
  /** All files together. */
  configBytes: 256 * 1024 * 1024,
  nesting: 32,
  /** Values in one file, with its aliases expanded. */
  values: 500_000,
  /** Characters in one file, with its aliases expanded. */
  characters: 32 * 1024 * 1024,
  /** Values that aliases stand for, in all files together. */
  copiedValues: 5_000_000,
  callers: 50_000,
  runs: 50_000,
  tasksInRun: 200,
  combinations: 200,
  /** With the tasks that each matrix makes. */
  jobsInRun: 500,
  stepsInTask: 100,
  servicesInTask: 20,
  sharedServices: 50,
  ownObjects: 200,
  hostsInList: 500,
  rangesInList: 1000,
  /** Linux starts no process with an argument or a variable of 128 KiB. */
  textBytes: 120 * 1024,
  /** Argo CD reads at most 10 MB from a folder. */
  folderBytes: 9_500_000,
  outputBytes: 1_000_000_000,
  /** Reading stops at this many. */
  problems: 100,
} as const;

export const TOO_DEEP = `nested deeper than ${LIMITS.nesting} levels, or inside itself; flatten it`;

export const TOO_MUCH =
  `with its aliases expanded the file holds more than ${LIMITS.values} values or ${LIMITS.characters} characters; ` +
  'share settings through profiles, or split it';
