// Checks the result of a merge for each cluster, and writes the report that becomes the comment.
import type { SpawnSyncOptions } from 'node:child_process';
import { FailureError } from '../../core/errors.js';
import { codeSpan } from '../../review/report/markdown.js';
import type { Host } from './host.js';
import { runProgram } from './job.js';
import { type Cluster, folderFlags, readClusters } from './tables.js';

const MOST_WARNINGS = 8;
const MAX_WARNING = 500;
const CAUTION = `> [!CAUTION]
> **\`paddock check\` fails**, so what follows may not be what the config means. The job's log says why.

`;

interface Review {
  readonly text: string;
  readonly failures: readonly string[];
}

export function review(host: Host, base: string): void {
  const clusters = readClusters(host);
  const reviews = clusters.map((cluster) => reviewCluster(cluster, base, clusters.length > 1));
  host.publishReport(reviews.map(({ text }) => text).join(''));
  const failures = reviews.flatMap((each) => each.failures);
  if (failures.length > 0) throw new FailureError(failures.join(' '));
}

/** One cluster's report always fits into a comment. Those of several may not, and leave only their verdicts there. */
export function shortened(report: string, mostBytes: number, placeOfWhole: string): string {
  if (Buffer.byteLength(report) <= mostBytes) return report;
  const verdicts = report.match(/^(##?|>) .*/gm) ?? [];
  return `${verdicts.join('\n')}\n\nThe rest is too long for a comment, and is in ${placeOfWhole}.\n`;
}

function reviewCluster(cluster: Cluster, base: string, withHeading: boolean): Review {
  const plain: SpawnSyncOptions = { env: { ...process.env, NO_COLOR: '1', FORCE_COLOR: undefined } };
  const folders = folderFlags(cluster);
  const check = runProgram('paddock', ['check', ...folders], { ...plain, stdio: ['ignore', 'inherit', 'pipe'] });
  process.stderr.write(check.stderr);
  const diff = runProgram(
    'paddock',
    ['diff', '--base', base, ...folders, '--fail-on', 'rerun', '--format', 'markdown'],
    {
      ...plain,
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );

  const name = /^[a-z\d ./-]+$/i.test(cluster.config) ? cluster.config : codeSpan(cluster.config);
  const text = [
    withHeading ? `\n# ${name}\n\n` : '',
    check.ok ? '' : CAUTION,
    warningsOf(check.stderr),
    diff.stdout || '## The change could not be read\n',
  ].join('');
  const failures = [
    ...(check.ok ? [] : [`paddock check fails for ${cluster.config}, and the log says why.`]),
    ...(diff.ok
      ? []
      : [`The change to ${cluster.out} would run Jobs again, or cannot be judged. The report says which.`]),
  ];
  return { text, failures };
}

/** Indented, they are code, so that the config's own words cannot bring mentions, links or HTML. */
function warningsOf(stderr: string): string {
  const warnings = stderr.match(/(?<=^warning: ).*/gm) ?? [];
  if (warnings.length === 0) return '';
  const lines = warnings.slice(0, MOST_WARNINGS).map((warning) => warning.slice(0, MAX_WARNING));
  if (warnings.length > lines.length) lines.push(`and ${warnings.length - lines.length} more, in the log of the job`);
  return `**\`paddock check\` warns:**\n\n${lines.map((line) => `    ${line}\n`).join('')}\n`;
}
