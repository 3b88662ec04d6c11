// What a task's pod tells those who read it back from the cluster: its containers' names and the gate's exit codes.

export const GATE_CONTAINER = 'gate';
export const TOOLS_CONTAINER = 'tools';
export const WORKSPACE_CONTAINER = 'workspace';
export const CHECKOUT_CONTAINER = 'checkout';
export const SECRET_PREFIX = 'secret-';
export const IF_CONTAINER = 'if';
export const SKIP_CONTAINER = 'skip';
export const UNCHANGED_CONTAINER = 'unchanged';
export const ARTIFACTS_CONTAINER = 'artifacts';
export const STEP_PREFIX = 'step-';
export const SERVICE_PREFIX = 'service-';
export const DONE_CONTAINER = 'done';
export const PROXY_CONTAINER = 'squid';
/** Those of them that run in the image of BusyBox. */
export const IN_BUSYBOX = [
  GATE_CONTAINER,
  TOOLS_CONTAINER,
  WORKSPACE_CONTAINER,
  SKIP_CONTAINER,
  UNCHANGED_CONTAINER,
  DONE_CONTAINER,
];
export const PROXY_COMMAND = ['squid', '-N', '-d', '1', '-f', '/etc/paddock/squid.conf'];
/** Above the ports that are registered, that Linux hands out and that NodePorts take, so no rule needs to open it. */
export const CANARY_PORT = 61_837;
export const PROXY_PORT = 3128;
export const WORKSPACE = '/workspace';
export const TOOLS_FOLDER = '/.paddock';
/** In a workspace claim of the user's: what the run that had it last keeps there for its later tasks. */
export const RUNS_FOLDER = '.paddock-run';

/**
 * Termination messages. Where a task goes on after a failure, the container that has failed exits with 0 and says so,
 * and `done` exits with the first such code and the name of that container.
 */
export const MESSAGES = {
  /** The code follows. */
  failed: 'exited with code ',
  skipped: 'skipped',
  outOfMemory: 'out of memory',
  /** Of `unchanged`: the steps are skipped. */
  unchanged: 'unchanged',
} as const;

/** Of a container that SIGKILL or SIGTERM has ended. */
export const KILLED_EXIT_CODES = [137, 143];

/** Of `artifacts`, after the upload, where a path matches no file. rclone's own codes are lower. */
export const NO_ARTIFACT_EXIT = 66;

export const GATE_EXIT = {
  pastStartBy: 70,
  policiesNotEnforced: 71,
  /** No name resolves in a pod that is meant to have the cluster's DNS. */
  noDns: 72,
  /** The proxy or the canary is not up. No step has run, so the Job replaces the pod and has not failed. */
  helperNotReady: 75,
} as const;

/**
 * A task that can be skipped, or that a task with `when` comes after, is an Indexed Job. Only index 0 does the work.
 * If that fails, the later ones get a pod in turn, and the one that stands for the outcome succeeds and completes the Job.
 */
export const INDEX = { work: 0, skipped: 1, stepFailed: 2, otherFailure: 3 } as const;
/** The Job controller gives it to each container. */
export const INDEX_VARIABLE = 'JOB_COMPLETION_INDEX';

export const FLOW_EXIT = {
  /** Of `workspace` and `skip`: the outcome is another than this pod's index stands for. */
  nextIndex: 78,
  /** Of `done`: the task itself has not failed. Its Job fails for an earlier task, whose own Job had to complete. */
  runFailed: 79,
} as const;
