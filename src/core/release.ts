import { digest } from './names.js';
import { podScript, podScriptFiles } from './scripts.js';

const { version } = require('../../package.json') as { version: string };

/** The version and a digest of the pods' scripts, which can differ between two builds of one version. */
export function thisRelease(): string {
  return `${version}+${digest(podScriptFiles().map(podScript), 10)}`;
}
