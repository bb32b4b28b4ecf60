interface Entry {
  time: string;
  line: string;
}

let lastMicroseconds = 0;

/** The time now, as a runtime stamps a line. It never repeats, although the clock counts only milliseconds. */
function stamp(): string {
  lastMicroseconds = Math.max(lastMicroseconds + 1, Date.now() * 1000);
  const fraction = String(lastMicroseconds % 1000).padStart(3, "0");
  return new Date(Math.floor(lastMicroseconds / 1000)).toISOString().replace("Z", `${fraction}000Z`);
}

/** The log of one run of a simulated container. */
export class ContainerLog {
  readonly #entries: Entry[] = [];
  readonly #waiting = new Set<() => void>();
  #ended = false;

  append(line: string): void {
    this.#entries.push({ time: stamp(), line });
    this.#wakeReaders();
  }

  /** Ends the run, and with it every reading that follows the log. */
  end(): void {
    this.#ended = true;
    this.#wakeReaders();
  }

  /** Reads it as the query of `/containerLogs` says. */
  read(query: URLSearchParams): ReadableStream<Uint8Array> {
    const number = (name: string) => Number(query.get(name) ?? Infinity);
    const sinceTime = query.get("sinceTime");
    const since = sinceTime ? Date.parse(sinceTime) : Date.now() - number("sinceSeconds") * 1000;
    const textOf = ({ time, line }: Entry) => query.get("timestamps") === "true" ? `${time} ${line}\n` : `${line}\n`;
    let next = Math.max(0, this.#entries.length - number("tailLines"));
    let bytesLeft = number("limitBytes");
    let cancelled = false;
    return new ReadableStream({
      pull: async (controller) => {
        while (!cancelled) {
          const entry = this.#entries[next];
          const mayGrow = query.get("follow") === "true" && !this.#ended;
          if (bytesLeft <= 0 || (!entry && !mayGrow)) {
            return controller.close();
          }
          if (!entry) {
            await new Promise<void>((resolve) => this.#waiting.add(resolve));
            continue;
          }
          next++;
          if (Date.parse(entry.time) >= since) {
            const bytes = new TextEncoder().encode(textOf(entry)).slice(0, bytesLeft);
            bytesLeft -= bytes.length;
            return controller.enqueue(bytes);
          }
        }
      },
      cancel: () => {
        cancelled = true;
        this.#wakeReaders();
      },
    });
  }

  #wakeReaders(): void {
    for (const wake of this.#waiting) {
      wake();
    }
    this.#waiting.clear();
  }
}
