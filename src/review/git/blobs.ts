// The content of a commit's files, fetched from git when it is asked for.
import { InputError } from '../../core/errors.js';
import { git } from '../../core/git.js';
import { compareText } from '../../core/text.js';
import type { TreeFile } from '../../manifests/tree.js';

/** To start git costs as much as to unpack some hundred files. */
const BATCH = 400;

class Blob {
  constructor(
    readonly path: string,
    readonly id: string,
    private readonly blobs: Blobs,
  ) {}

  get bytes(): Buffer {
    return this.blobs.read(this);
  }
}

export class CommittedFile implements TreeFile {
  constructor(
    private readonly top: string,
    readonly path: string,
    readonly regular: boolean,
    private readonly source: TreeFile | Blob,
  ) {}

  get place(): string {
    return this.top + this.path;
  }

  get bytes(): Buffer {
    return this.source.bytes;
  }

  get twin(): TreeFile | undefined {
    return this.source instanceof Blob ? undefined : this.source;
  }
}

/** Callers are read one after the other, so a batch has the files of neighbouring namespaces from all top folders. */
export class Blobs {
  private readonly all: Blob[] = [];
  private places: Map<Blob, number> | undefined;
  /** The last two, since a caller's files may lie on both sides of a batch's end. */
  private batches: Map<string, Buffer>[] = [];

  constructor(private readonly root: string) {}

  /** All must be added before the first is read. */
  add(path: string, id: string): Blob {
    const blob = new Blob(path, id, this);
    this.all.push(blob);
    return blob;
  }

  read(blob: Blob): Buffer {
    const belowTop = ({ path }: Blob): string => path.slice(path.indexOf('/') + 1);
    this.places ??= new Map(
      this.all.sort((a, b) => compareText(belowTop(a), belowTop(b))).map((each, index) => [each, index]),
    );
    let batch = this.batches.find((each) => each.has(blob.id));
    if (!batch) {
      const start = Math.floor((this.places.get(blob) ?? 0) / BATCH) * BATCH;
      batch = this.fetch(this.all.slice(start, start + BATCH));
      this.batches = [batch, ...this.batches.slice(0, 1)];
    }
    return batch.get(blob.id) as Buffer;
  }

  private fetch(blobs: readonly Blob[]): Map<string, Buffer> {
    const output = git(this.root, ['cat-file', '--batch'], blobs.map(({ id }) => `${id}\n`).join(''));
    const contents = new Map<string, Buffer>();
    for (let offset = 0; offset < output.length;) {
      const start = output.indexOf('\n', offset) + 1;
      const [id = '', type, size] = output.toString('latin1', offset, start - 1).split(' ');
      if (type !== 'blob') throw InputError.at('--base', `has a file that this clone lacks (${id}); fetch the base`);
      contents.set(id, output.subarray(start, start + Number(size)));
      offset = start + Number(size) + 1;
    }
    return contents;
  }
}
