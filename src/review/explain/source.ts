// The pod that a question is about.
import { InputError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { PodKind } from '../fence/pod-classes.js';
import { servicesOf } from '../fence/services.js';
import type { Setup } from '../fence/settings.js';
import { jobsOf, taskNameOf } from '../fence/tasks.js';
import type { Labels } from '../../manifests/manifest.js';
import { type CallerOutput, findCaller, type Output } from '../../manifests/output.js';
import { platformOf } from '../../manifests/recorded.js';
import { type ManifestPod, podsIn } from '../network/workloads.js';

export interface SourcePod extends Setup {
  readonly caller: CallerOutput;
  readonly labels: Labels;
  readonly title: string;
}

/** `source` is `CALLER`, `CALLER/RUN/TASK`, or `CALLER/NAME` for a schedule or a service. `pod` goes with a caller alone. */
export function sourceOf(output: Output, source: string, pod: PodKind | undefined): SourcePod {
  const { installation } = output;
  const { keys } = installation;
  const [name = '', ...path] = source.split('/');
  const caller = findCaller(output, name);
  if (!caller)
    throw InputError.at('', `${quote(name)} is no caller in ${output.folder}; check the name, or run paddock synth`);
  const setup = { installation, platform: platformOf(output), caller };
  if (path.length === 0) {
    const labels = new Map(pod && pod !== 'open' ? [[keys.network, pod]] : []);
    return { ...setup, labels, title: `${pod && pod !== 'open' ? `a ${pod}` : 'an open'} pod of ${name}` };
  }

  if (pod) throw InputError.at('--pod', 'is for a caller; a task or a service has its own network');
  const sources = new Map<string, readonly [noun: string, pod: ManifestPod]>();
  for (const [service, own] of servicesOf(caller, keys)) {
    for (const alias of [service, own.manifest.name]) sources.set(alias, ['service', own]);
  }
  for (const own of podsIn(jobsOf(caller))) {
    sources.set(taskNameOf(own.manifest, keys), [own.manifest.kind === 'Job' ? 'task' : 'schedule', own]);
  }
  const [noun, found] = sources.get(path.join('/')) ?? [];
  if (found) return { ...setup, labels: found.labels, title: `the ${noun} ${source}` };
  const near = [...sources.keys()].filter((task) => task.startsWith(`${path[0]}/`)).map((task) => `${name}/${task}`);
  throw InputError.at(
    '',
    `${quote(source)} is no task, schedule or service in ${output.folder}; write ${near.join(' or ') || 'CALLER/RUN/TASK or CALLER/NAME'}`,
  );
}
