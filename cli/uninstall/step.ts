export interface Step {
  /** A sentence in the imperative, without its full stop. */
  what: string;
  run(): Promise<unknown>;
}
