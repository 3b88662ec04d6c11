import { someOf } from '../status/blocker.js';
import type { Facts } from './facts.js';

export interface Mismatch {
  readonly problem: string;
  /** A key of the config or of Argo CD, or the object to change. */
  readonly setting: string;
  readonly mend: string;
}

export interface Observation {
  /** What the cluster has, in a few words. */
  readonly summary: string;
  readonly findings: readonly Mismatch[];
}

export type Check = (facts: Facts) => Promise<Observation>;

/** Thrown by a check that cannot tell. One that lacks a right need not catch that. */
export class Unchecked extends Error {}

/** The first few, each once. */
export const some = (names: readonly string[]): string => someOf([...new Set(names)], 5);

export const nameOf = ({ metadata }: { readonly metadata: { readonly name: string } }): string => metadata.name;
