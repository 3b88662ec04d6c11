// Says what a run waits for: in one line that a terminal redraws, or in lines for a pipeline's log.
import { formatDuration } from '../core/duration.js';
import { printable } from '../core/text.js';
import type { RunStatus } from '../operations/runs/state.js';
import { showProgress, showsProgress } from './progress.js';
import { runSentence } from './run-report.js';

/** CI systems end a job that has been silent for some minutes. */
const REPEAT_MS = 60_000;

export class RunProgress {
  private readonly began = Date.now();
  private last = { sentence: '', at: 0 };

  constructor(
    private readonly address: string,
    private readonly isLogged: boolean,
  ) {}

  show(status: RunStatus): void {
    const [sentence, at] = [runSentence(this.address, status), Date.now()];
    const line = `${formatDuration((at - this.began) / 1000)} ${sentence}`;
    if (showsProgress()) return showProgress(line);
    if (!this.isLogged || (sentence === this.last.sentence && at - this.last.at < REPEAT_MS)) return;
    this.last = { sentence, at };
    process.stderr.write(`${printable(line)}\n`);
  }
}
