import { setTimeout as sleep } from 'node:timers/promises';
import { FailureError, messageOf, NoAnswerError } from '../../core/errors.js';
import { printWarning } from '../print.js';

const FIRST_PAUSE_MILLIS = 500;
const LONGEST_PAUSE_MILLIS = 10_000;

/** Asks until there is an answer. Gives nothing once `seconds` have passed. */
export async function poll<Answer>(
  seconds: number,
  ask: () => Promise<Answer | undefined>,
): Promise<Answer | undefined> {
  const end = Date.now() + seconds * 1000;
  for (let pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MILLIS)) {
    const answer = await ask();
    if (answer !== undefined || Date.now() >= end) return answer;
    await sleep(Math.min(pause, end - Date.now()));
  }
}

/** For a question that the next round asks again, or whose failure must not stop other work. */
export async function orWarn<Answer>(ask: () => Answer | Promise<Answer>): Promise<Answer | undefined> {
  try {
    return await ask();
  } catch (error) {
    if (!(error instanceof FailureError || error instanceof NoAnswerError)) throw error;
    printWarning(messageOf(error));
    return undefined;
  }
}
