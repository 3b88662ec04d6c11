// For output that was rendered in this process.
import { parseAllDocuments } from 'yaml';
import { readOutput } from '../../../src/manifests/output.js';
import { guaranteesJson } from '../../../src/review/report/guarantees.js';
import { verify } from '../../../src/review/verify/verify.js';
import { fileOf } from './manifests.js';

/** `change` gets each object. */
export function outputOf({ texts }, change = undefined) {
  const edited = (text) => {
    const objects = parseAllDocuments(text).map((document) => document.toJS());
    objects.forEach(change);
    return objects.map((object) => JSON.stringify(object)).join('\n---\n');
  };
  return readOutput(
    Object.entries(texts).map(([path, text]) => fileOf(path, change && path.endsWith('.yaml') ? edited(text) : text)),
    'dist',
  );
}

export const verifiedOutput = (rendered, change) => guaranteesJson(verify(outputOf(rendered, change)));
