import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from './errors.js';

/** The text of a file in UTF-8, or in UTF-16 with a byte-order mark. */
export function decode(file: string, bytes: Buffer): string {
  // The Encoding standard's "decode": a byte-order mark chooses the encoding, and is dropped.
  const text = legacyHookDecode(bytes, 'utf-8');
  // Invalid bytes become U+FFFD, which valid UTF-8 may hold too. UTF-16 without a mark shows as NULs.
  const damage = text.search(isUtf8(bytes) ? /\0/ : /[\0\ufffd]/);
  if (damage < 0) return text;
  const line = text.slice(0, damage).split('\n').length;
  throw InputError.at(
    `${file}:${line}:1`,
    'this is not UTF-8, nor UTF-16 with a byte-order mark; save the file as UTF-8',
  );
}
