import { groupBy, unique } from '../../core/collections.js';
import { count, printable } from '../../core/text.js';
import { listed, type Paint, plain } from '../phrase.js';
import {
  ADDED,
  type Breach,
  type Exception,
  type Finding,
  type Guarantee,
  GUARANTEES,
  isBreach,
  NETWORK_GUARANTEES,
  UNENFORCED,
} from '../verify/findings.js';

const MOST_CALLERS = 10;
const MOST_PLACES = 3;
const IDS = Object.keys(GUARANTEES) as Guarantee[];

type SharedException = Omit<Exception, 'caller'> & { readonly callers: string[] };

function exceptionsOf(findings: readonly Finding[]): SharedException[] {
  const exceptions = findings.flatMap((finding) => (isBreach(finding) ? [] : [finding]));
  return [...groupBy(exceptions, ({ setting, summary }) => `${setting} ${summary}`).values()].map((group) => {
    const { guarantee, setting, summary } = group[0];
    return { guarantee, setting, summary, callers: callersOf(group) };
  });
}

function callersOf(findings: readonly Finding[]): string[] {
  return unique(findings.flatMap(({ caller }) => caller ?? [])).sort();
}

function unenforcedOf(findings: readonly Finding[]): readonly Guarantee[] {
  return findings.some((finding) => !isBreach(finding) && finding.setting === UNENFORCED) ? NETWORK_GUARANTEES : [];
}

export function guaranteesJson(
  findings: readonly Finding[],
): Record<'guarantees' | 'broken' | 'exceptions', unknown[]> {
  const broken = findings.filter(isBreach);
  const unenforced = unenforcedOf(findings);
  const holds = (id: Guarantee): boolean =>
    !unenforced.includes(id) && !broken.some(({ guarantee }) => guarantee === id);
  return {
    guarantees: IDS.map((id) => ({
      id,
      statement: GUARANTEES[id],
      holds: holds(id),
      ...(unenforced.includes(id) && { enforced: false }),
    })),
    broken,
    exceptions: exceptionsOf(findings),
  };
}

/** Each guarantee with its witnesses and exceptions, then the verdict. `brief` leaves out those with nothing to say. */
export function guaranteesText(findings: readonly Finding[], paint: Paint, { brief = false } = {}): string {
  const [breaches, exceptions] = [findings.filter(isBreach), exceptionsOf(findings)];
  const unenforced = unenforcedOf(findings);
  const whom = (callers: readonly string[]): string =>
    callers.length > 0 ? `${paint('bold', plain(listed(callers, MOST_CALLERS)))}: ` : '';
  const witnessLines = (group: [Breach, ...Breach[]]): string[] => [
    `${whom(callersOf(group))}${printable(group[0].witness)}`,
    ...group.slice(0, MOST_PLACES).map(({ place, rule }) => paint('dim', `  ${place}${rule ? `, ${rule}` : ''}`)),
    ...(group.length > MOST_PLACES ? [paint('dim', `  and ${count(group.length - MOST_PLACES, 'more place')}`)] : []),
  ];

  const sections = IDS.flatMap((id) => {
    const own = breaches.filter(({ guarantee }) => guarantee === id);
    const lines = [
      ...[...groupBy(own, ({ witness }) => witness).values()].flatMap(witnessLines),
      ...exceptions
        .filter(({ guarantee }) => guarantee === id)
        .map(
          ({ setting, callers, summary }) =>
            `${paint('yellow', `except by ${setting === ADDED ? 'your cdk8s code' : printable(setting)}`)}${callers.length > 0 ? ` for ${whom(callers)}` : ': '}${printable(summary)}`,
        ),
    ];
    const unbroken = unenforced.includes(id) ? paint('yellow', 'NOT ENFORCED') : paint('green', 'holds ');
    const heading = `${own.length > 0 ? paint('red', 'BROKEN') : unbroken}  ${GUARANTEES[id]}`;
    return brief && lines.length === 0 ? [] : [heading, ...lines.map((line) => `        ${line}`)];
  });
  const broken = unique(breaches.map(({ guarantee }) => guarantee)).length;
  const [all, network] = [IDS.length, unenforced.length];
  const kept = network > 0 ? `${all - network} of ${all} guarantees hold` : `All ${all} guarantees hold`;
  const verdict = broken > 0 ? `${broken} of ${all} guarantees broken` : kept;
  const warning = network > 0 ? [paint('bold', `The ${network} network guarantees are not enforced`)] : [];
  const named = exceptions.length > 0 ? `, with ${count(exceptions.length, 'named exception')}` : '';
  return [...sections, paint('bold', verdict + named), ...warning].join('\n');
}
