// From CALLER/RUN to a namespace of a cluster.
import { callerNamed, parseRunAddress } from '../config/edit/arguments.js';
import { loadCaller } from '../config/load.js';
import { suggest } from '../core/suggest.js';
import { FailureError, InputError } from '../core/errors.js';
import { connect } from '../kube/kubeconfig.js';
import { readRuns } from '../operations/runs/read.js';
import type { RunTarget } from '../operations/runs/watch.js';
import type { ClusterOptions } from './options.js';

export interface RunOptions extends ClusterOptions {
  readonly config: string;
}

export interface NamedRun extends RunTarget {
  readonly caller: string;
  readonly address: string;
  /** For a run that neither the config nor the cluster has. */
  readonly unknown: InputError;
}

/** For the commands that act on the Jobs that are there, whichever version of the run's file they were made from. */
export function ofAnyDefinition(run: NamedRun): NamedRun {
  return { ...run, declared: run.declared && { ...run.declared, definition: undefined } };
}

/** With `orLastTick`, the address may also be that of a schedule. */
export async function findRun(address: string, options: RunOptions, { orLastTick = false } = {}): Promise<NamedRun> {
  const { caller: name, id } = parseRunAddress(address);
  const config = loadCaller(options.config, name);
  const caller = callerNamed(config, name);
  const isSchedule = config.schedules.some((each) => each.caller === caller && each.id === id);
  if (isSchedule && !orLastTick) {
    throw InputError.at('', `${address} is a schedule, not a run; paddock status and paddock logs show its Jobs`);
  }
  const runs = new Map(config.runs.filter((run) => run.caller === caller).map((run) => [run.id, run]));
  const mend = suggest(id, runs.keys(), 'fetch the commit that adds it');
  const run = {
    ...(await connect(options)),
    installation: config.installation,
    namespace: caller.namespace,
    id,
    declared: runs.get(id),
    caller: name,
    address,
    unknown: InputError.at('', `neither the config nor the cluster has the run ${address}; ${mend}`),
  };
  return isSchedule ? { ...run, tick: await lastTick(run) } : run;
}

async function lastTick({ cluster, installation, namespace, id, address }: NamedRun): Promise<string> {
  const query = { namespace, id, ofSchedules: true, withReasons: false };
  const [ticks] = (await readRuns(cluster, installation.keys, query)).values();
  const name = ticks?.at(-1)?.job.metadata.name;
  if (!name)
    throw new FailureError(`the schedule ${address} has not started a Job yet; paddock status shows when it will`);
  return name;
}
