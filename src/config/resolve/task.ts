// One task, with its caller's defaults filled in and its caller's limits checked.
import { posix } from 'node:path';
import { WORKSPACE } from '../../core/containers.js';
import { formatDuration } from '../../core/duration.js';
import { describeNetwork, excessOver } from '../../core/hosts.js';
import { keptClaimName } from '../../core/names.js';
import { millisOf } from '../../core/quantity.js';
import { DEFAULT_POOL } from '../../core/schema/caller-settings.js';
import { withDefaults } from '../../core/schema/keys.js';
import type { ServiceInput } from '../../core/schema/process.js';
import { retriesSchema, stepSchema, type StepInput, type TaskInput } from '../../core/schema/run.js';
import { isForeignScript, shellIn } from '../../core/shell.js';
import { suggest } from '../../core/suggest.js';
import { compareText, sortedEntries } from '../../core/text.js';
import type {
  Caller,
  KeptVolume,
  Network,
  Pool,
  Process,
  Service,
  SharedService,
  Step,
  Task,
  TaskContext,
} from '../model.js';
import type { Path, Place } from '../place.js';
import { permittedImage } from './ceilings.js';
import { definitionDigest } from './definition.js';
import { stepsAndIf } from './flow.js';
import { checkVariables, resolveProcess } from './process.js';
import { withoutDefaultDevices } from './resources.js';
import { resolveArtifacts, resolveCheckout } from './transfers.js';

export function resolveTask(
  name: string,
  input: TaskInput,
  context: TaskContext,
  volumeScope: string,
  place: Place,
): Omit<Task, 'depth' | 'inherited' | 'handedOn'> {
  const { caller } = context;
  const { timeout = caller.maxTaskDuration, account } = input;
  if (timeout > caller.maxTaskDuration) {
    const [wanted, most] = [timeout, caller.maxTaskDuration].map(formatDuration);
    place
      .at('timeout')
      .report(`${wanted} is above the caller's maxTaskDuration, ${most}; lower it, or raise maxTaskDuration`);
  }
  const accounts = caller.accounts.map((each) => each.name);
  if (account !== undefined && !accounts.includes(account)) {
    place
      .at('account')
      .report(`${caller.name} has no account ${account}; ${suggest(account, accounts, 'add it to its accounts')}`);
  }

  const process = resolveProcess(input, context, place);
  const steps = input.cmds.map((step, index) => resolveStep(step, input, process, context, place, 'cmds', index)) as [
    Step,
    ...Step[],
  ];
  const condition =
    input.if === undefined ? undefined : resolveStep({ run: input.if }, input, process, context, place, 'if');
  checkVariables(input, input.cmds.some(dropsNonShellNames) ? 'shell' : 'runner', place);
  const network = resolveNetwork(input.network, context, place.at('network'));
  if (
    network === 'none' &&
    stepsAndIf({ steps, condition }).some(({ secrets }) => secrets.some(({ provider }) => provider))
  ) {
    place
      .at('network')
      .report("a provider uses the task's network, and network: none reaches nothing; allow the provider's host");
  }
  if (input.skipIfUnchanged && !input.keep?.length) {
    place.at('skipIfUnchanged').report('needs a kept folder to hold the results of the last run; add keep');
  }

  return {
    ...input,
    name,
    ...process,
    steps,
    condition,
    checkout: resolveCheckout(input, caller, network, place.at('checkout')),
    artifacts: resolveArtifacts(input, caller, network, place.at('artifacts')),
    retries: withDefaults(retriesSchema, input.retries),
    skipIfUnchanged: input.skipIfUnchanged && { files: input.skipIfUnchanged, definition: inputsDigest(input) },
    scratch: sortedEntries(input.scratch ?? {}).map(([path, size]) => ({ path: posix.resolve(WORKSPACE, path), size })),
    timeout,
    pool: resolvePool(input.pool, context, place.at('pool')),
    needs: [...new Set(input.needs)].sort(),
    // Services start in the order written, since one may rely on those above it.
    services: Object.entries(input.services ?? {}).map(([service, written]) =>
      resolveService(service, written, context, place.at('services', service)),
    ),
    uses: resolveUses(input, caller, place.at('uses')),
    keep: resolveKept(input.keep, caller, (path) => keptClaimName(name, path, volumeScope), place.at('keep')),
    network,
  };
}

function resolveUses({ uses = [] }: TaskInput, { name, services }: Caller, place: Place): SharedService[] {
  const names = services.map((service) => service.name);
  for (const [index, used] of uses.entries()) {
    if (!names.includes(used))
      place.at(index).report(`${name} has no service ${used}; ${suggest(used, names, 'add it to its services')}`);
  }
  return services.filter((service) => uses.includes(service.name));
}

export function resolveKept(
  written: TaskInput['keep'] = [],
  caller: Caller,
  claimOf: (path: string) => string,
  place: Place,
): KeptVolume[] {
  return written
    .map(({ path, size = caller.volumeSize }, index) => {
      checkVolumeSize(size, caller, place.at(index, 'size'));
      return { claim: claimOf(path), path, size };
    })
    .sort((a, b) => compareText(a.path, b.path));
}

export function checkVolumeSize(size: string, { maxVolumeSize }: Caller, place: Place): void {
  if (millisOf(size) > millisOf(maxVolumeSize)) {
    place.report(
      `a claim of ${size} is above the caller's maxVolumeSize, ${maxVolumeSize}; ask for less, or raise maxVolumeSize`,
    );
  }
}

/** Leaves out the checkout's ref, since the files show whether it matters, and keys such as `timeout` that change no result. */
function inputsDigest(task: TaskInput): string {
  const { image, cmds, env, secrets, user, services, uses, keep, checkout, skipIfUnchanged, account, pool } = task;
  const source = checkout && { repo: checkout.repo, path: checkout.path };
  const made = { image, cmds, env, secrets, user, services, uses, keep, skipIfUnchanged, account, pool };
  return definitionDigest({ ...made, source });
}

/** Of the shells, only bash is known to pass a name such as `a.b` on. */
function dropsNonShellNames({ run }: StepInput): boolean {
  return run !== undefined && !isForeignScript(run) && !shellIn(run)?.some((word) => word.endsWith('bash'));
}

function resolveStep(
  input: StepInput,
  task: TaskInput,
  below: Process,
  context: TaskContext,
  taskPlace: Place,
  ...path: Path
): Step {
  const place = taskPlace.at(...path);
  const { run, command, when, workingDir } = withDefaults(stepSchema, input);
  checkVariables(input, dropsNonShellNames(input) ? 'shell' : 'runner', place);
  const named = input.image ? place : taskPlace.at('image');
  const image = permittedImage(input.image ?? task.image, context.installation, context.caller, named);
  return { ...resolveProcess(input, context, place, below), image, run, command, when, workingDir };
}

export function resolveService(name: string, input: ServiceInput, context: TaskContext, place: Place): Service {
  const { installation, caller } = context;
  const { cmd, args, ports = [], healthcheck } = input;
  const image = permittedImage(input.image, installation, caller, place.at('image'));
  checkVariables(input, cmd === undefined ? 'entry point' : 'shell', place);
  for (const [index, { provider }] of (input.secrets ?? []).entries()) {
    if (provider) place.at('secrets', index, 'provider').report('is for steps only; give a service a Secret');
  }
  const process = resolveProcess(input, context, place);
  const resources = withoutDefaultDevices(process.resources, caller.defaultResources);
  return { ...process, name, image, cmd, args, ports, healthcheck, resources };
}

export function resolvePool(
  named: string | undefined,
  { installation, caller }: TaskContext,
  place: Place,
): Pool | undefined {
  const name = named ?? DEFAULT_POOL;
  // Checked even if no pool is named default. Otherwise a caller that is confined to sandboxed nodes could leave them.
  if (!caller.allowedPools.includes(name)) {
    const allowed = caller.allowedPools.join(', ') || 'none';
    place.report(
      `the pool ${name} is not among ${caller.name}'s allowedPools (${allowed}); name one of those, or add it to allowedPools`,
    );
  }
  return installation.pools.get(name);
}

export function resolveNetwork(
  written: Network | undefined,
  { installation, caller }: TaskContext,
  place: Place,
): Network {
  const network = written ?? caller.defaultNetwork;
  // A defaultNetwork that is a list has been compared with maxNetwork already, once for the caller.
  const excess = (written || network === 'open') && excessOver(network, caller.maxNetwork);
  if (excess) {
    const mend = written ? 'narrow it' : "set the task's network, or the caller's defaultNetwork";
    place.report(
      `asks for ${excess}, beyond ${caller.name}'s maxNetwork (${describeNetwork(caller.maxNetwork)}); ${mend}`,
    );
  }
  if (network !== 'open' && !installation.enforced) {
    place.report(
      'a limited network holds only where the cluster enforces NetworkPolicies; if yours does, remove networkPolicy: unenforced from paddock.yaml',
    );
  }
  return network;
}
