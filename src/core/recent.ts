/**
 * A cache by text that forgets what has not been asked for lately. What all callers have in common stays in it, and
 * what is particular to one leaves it, so it does not grow with the fleet.
 */
export class Recent<Value> {
  private young = new Map<string, Value>();
  private old = new Map<string, Value>();
  private size = 0;

  /** It holds up to twice `room`, counted in the characters of its keys. */
  constructor(private readonly room = 500_000) {}

  get(key: string): Value | undefined {
    const known = this.young.get(key);
    if (known !== undefined) return known;
    const earlier = this.old.get(key);
    if (earlier !== undefined) this.set(key, earlier);
    return earlier;
  }

  set(key: string, value: Value): void {
    if (this.size > this.room) [this.old, this.young, this.size] = [this.young, new Map<string, Value>(), 0];
    this.young.set(detached(key), value);
    this.size += key.length;
  }
}

/** In V8 a slice keeps the whole of its text alive. Joining makes a copy. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}
