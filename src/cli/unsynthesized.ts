// diff reads manifests, so an edit to the config that was never synthesized would escape it.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadConfig } from '../config/load.js';
import { InputError } from '../core/errors.js';
import type { FilePlan } from '../output/plan.js';
import { type Change, notCompared } from '../review/diff/change.js';
import { say } from '../review/phrase.js';
import { planConfig } from './render.js';

const OTHERWISE = say`name another config with ${'--config'}, or pass ${'--no-config'} if a program writes the output`;

/** Nothing where the output is what the config gives. Unless it is named, the config is the one beside the output. */
export async function unsynthesized(named: string | undefined, out: string): Promise<Change[]> {
  const config = named ?? [join(dirname(out), 'config'), 'config'].find((folder) => existsSync(folder));
  if (config === undefined || !existsSync(config))
    return [notCompared(say`there is no folder ${config ?? 'config'} to show that ${out} is up to date; ${OTHERWISE}`)];
  const plan = await planOrNothing(config, out);
  if (!plan) return [notCompared(say`${out} cannot be made from ${config}; run ${'paddock synth'} to see why`)];
  const paths = [...plan.added, ...plan.changed, ...plan.removed].map(({ path }) => path);
  const text = say`${out} is not what ${config} gives now, so edits to the config may be missing here; run ${'paddock synth'}, ${OTHERWISE}`;
  return paths.length > 0 ? [notCompared(text, paths)] : [];
}

async function planOrNothing(config: string, out: string): Promise<FilePlan | undefined> {
  try {
    return (await planConfig(loadConfig(config), out)).plan;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
