import PQueue from "p-queue";

/** Writes the latest state soon, one write at a time. */
export class Lane {
  readonly #queue = new PQueue({ concurrency: 1 });
  readonly #write: () => Promise<void>;
  readonly #failed: (error: unknown) => void;
  #timer: NodeJS.Timeout | undefined;
  #due = Infinity;

  constructor(write: () => Promise<void>, failed: (error: unknown) => void) {
    this.#write = write;
    this.#failed = failed;
  }

  get isBusy(): boolean {
    return this.#due !== Infinity || this.#queue.size + this.#queue.pending > 0;
  }

  within(ms: number): void {
    if (Date.now() + ms >= this.#due) return;
    clearTimeout(this.#timer);
    this.#due = Date.now() + ms;
    this.#timer = setTimeout(() => void this.now(), ms).unref();
  }

  async now(): Promise<void> {
    clearTimeout(this.#timer);
    this.#due = Infinity;
    await this.#queue.add(this.#write).catch(this.#failed);
  }
}
