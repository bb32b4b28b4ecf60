const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) ?/;
/** The length of a time up to its whole seconds. */
const SECONDS_LENGTH = 19;
/** When this many times are remembered, all but the most recent are forgotten. */
const MAX_TIMES = 2048;
const KEPT_TIMES = 256;

function inUtc(seconds: string, zone: string): string {
  return zone === "Z" ? seconds : new Date(Date.parse(seconds + zone) || 0).toISOString().slice(0, SECONDS_LENGTH);
}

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
    return this.#last && `${this.#last.slice(0, SECONDS_LENGTH)}Z`;
  }

  /** The line without its time, or nothing if it has been given before. */
  advance(line: string): string | undefined {
    const stamp = STAMP.exec(line);
    if (!stamp) {
      return line;
    }
    const [prefix, seconds = "", fraction = "", zone = "Z"] = stamp;
    const time = `${inUtc(seconds, zone)}.${fraction.padEnd(9, "0")}`;
    if (this.#toSkip > 0 && time <= this.#newest) {
      if (time === this.#last) {
        this.#toSkip--;
      }
      return undefined;
    }
    this.#remember(time);
    return line.slice(prefix.length);
  }

  #remember(time: string): void {
    this.#toSkip = 0;
    this.#last = time;
    if (time > this.#newest) {
      this.#newest = time;
    }
    this.#counts.set(time, (this.#counts.get(time) ?? 0) + 1);
    if (this.#counts.size > MAX_TIMES) {
      this.#counts = new Map([...this.#counts].slice(-KEPT_TIMES));
    }
  }
}
