// The text of a run that tries its caller's fence with real packets.
import { shellLine } from '../../config/edit/arguments.js';
import { describeNetwork, excessOver, parseHostEntry } from '../../core/hosts.js';
import type { Caller, Installation, Network } from '../../config/model.js';
import { isDenied } from '../../config/resolve/caller-network.js';
import { DEFAULT_POOL } from '../../core/schema/caller-settings.js';
import { formatDuration } from '../../core/duration.js';
import { InputError } from '../../core/errors.js';
import { matchesImage } from '../../core/patterns.js';
import { quote } from '../../core/text.js';
import { toYaml } from '../../output/yaml.js';
import { HELPERS, limitedChecks, openChecks, proxyChecks } from './scripts.js';

const TIMEOUT = 5 * 60;

export interface SelfTest {
  readonly installation: Installation;
  readonly caller: Caller;
  /** `HOST` or `HOST:PORT`, as it was typed. */
  readonly host: string;
  readonly image?: string;
}

interface Target {
  readonly host: string;
  readonly port: string;
}

interface Part {
  readonly name: string;
  readonly network: Network;
  readonly checks: readonly string[];
}

/** `leftOut` says which tasks the config forbids, and why. */
export function selfTestRun(test: SelfTest): { text: string; leftOut: string[] } {
  const { installation, caller } = test;
  const target = targetOf(test);
  const all: Part[] = [
    { name: 'open', network: 'open', checks: openChecks(installation, caller, target.host) },
    { name: 'none', network: 'none', checks: limitedChecks(installation) },
    {
      name: 'allow-list',
      network: { allow: [`${target.host}:${target.port}`] },
      checks: [...limitedChecks(installation), ...proxyChecks(installation)],
    },
  ];
  const obstacleTo = ({ network }: Part): string | undefined => {
    if (network !== 'open' && !installation.enforced) return 'paddock.yaml states networkPolicy: unenforced';
    const most = describeNetwork(caller.maxNetwork);
    return excessOver(network, caller.maxNetwork) && `it is beyond ${caller.name}'s maxNetwork (${most})`;
  };
  const leftOut = all.filter(obstacleTo).map((part) => `the task ${part.name} is left out: ${obstacleTo(part)}`);
  const [first, ...later] = all.filter((part) => !obstacleTo(part));
  if (!first) throw InputError.at('--self-test', `has nothing to run; ${leftOut.join('; ')}`);
  if (!installation.enforced) leftOut.push('no fence is tried, as networkPolicy: unenforced leaves out the canary');
  // It takes two tasks for a run to get a claim.
  if (later.length === 0) later.push({ name: 'claim', network: first.network, checks: [] });

  const common = {
    image: imageOf(test),
    pool: caller.allowedPools.includes(DEFAULT_POOL) ? undefined : caller.allowedPools[0],
    timeout: formatDuration(Math.min(TIMEOUT, caller.maxTaskDuration)),
  };
  const taskOf = ({ name, network, checks }: Part): [string, object] => {
    const isFirst = name === first.name;
    const script = [
      `host=${target.host} port=${target.port}`,
      ...HELPERS,
      ...(isFirst ? leftOut.map((line) => `echo ${shellLine(['not tried:', line])}`) : []),
      `check 'the claim can be written' touch ${name}.done`,
      ...(isFirst ? [] : [`check 'the claim holds what ${first.name} wrote' test -f ${first.name}.done`]),
      ...checks,
      'exit $failed',
    ];
    return [name, { ...common, network, needs: isFirst ? undefined : [first.name], cmds: [`${script.join('\n')}\n`] }];
  };
  return { text: toYaml({ tasks: Object.fromEntries([first, ...later].map(taskOf)) }), leftOut };
}

function targetOf({ host: typed, caller }: SelfTest): Target {
  // Of the two ports that a host without one stands for, the last is 443.
  const [host = '*', port = ''] = parseHostEntry(typed)?.at(-1)?.split(':') ?? [];
  if (host.startsWith('*')) throw InputError.at('--host', `${quote(typed)} is no host; write HOST or HOST:PORT`);
  if (/^169\.254\.\d+\.\d+$/.test(host) || isDenied(host, caller)) {
    throw InputError.at('--host', `${host} is denied to ${caller.name}; name a host that an open task may reach`);
  }
  return { host, port };
}

function imageOf({ installation, caller: { name, allowedImages, requireDigests }, image }: SelfTest): string {
  if (image !== undefined) return image;
  const { busybox } = installation.images;
  const isListed = allowedImages?.some((pattern) => matchesImage(pattern, busybox)) ?? true;
  if (isListed && (!requireDigests || busybox.includes('@'))) return busybox;
  const ceiling = isListed ? 'requireDigests' : 'allowedImages';
  throw InputError.at(
    '--self-test',
    `needs busybox, and ${name}'s ${ceiling} forbids ${busybox}; name one with --image`,
  );
}
