const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) ?/;

/**
 * Remembers how far a timestamped log has been read, so that reading it again repeats and loses nothing.
 * Lines may share a time, and stdout and stderr interleave slightly out of order, so a time alone is no position.
 */
export class LogPosition {
  /** The time of the last line given, as text that sorts. */
  #last: string | undefined;
  #newest = "";
  /** How many lines given have each recent time. */
  #counts = new Map<string, number>();
  /** While catching up: how many lines with the last time are still to be passed over. */
  #toSkip = 0;

  /** Starts a new reading, and gives the time to ask from: a whole second, since kubelets may round it. */
  rewind(): string | undefined {
    this.#toSkip = this.#counts.get(this.#last ?? "") ?? 0;
    return this.#last && `${this.#last.slice(0, 19)}Z`;
  }

  /** The line without its time, or nothing if it has been given before. */
  advance(line: string): string | undefined {
    const [prefix, seconds, fraction = "", zone] = STAMP.exec(line) ?? [];
    if (prefix === undefined) return line;
    const utc = zone === "Z" ? seconds : new Date(Date.parse(seconds! + zone) || 0).toISOString().slice(0, 19);
    const time = `${utc}.${fraction.padEnd(9, "0")}`;
    if (this.#toSkip > 0 && time <= this.#newest) {
      if (time === this.#last) this.#toSkip--;
      return undefined;
    }
    this.#toSkip = 0;
    this.#last = time;
    if (time > this.#newest) this.#newest = time;
    this.#counts.set(time, (this.#counts.get(time) ?? 0) + 1);
    if (this.#counts.size > 2048) this.#counts = new Map([...this.#counts].slice(-256));
    return line.slice(prefix.length);
  }
}
