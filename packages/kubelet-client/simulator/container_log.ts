/** The log of one simulated container. */
export class ContainerLog {
  readonly #entries: { time: string; line: string }[] = [];
  readonly #waiting = new Set<() => void>();

  append(line: string): void {
    this.#entries.push({ time: new Date().toISOString().replace("Z", "000000Z"), line });
    for (const wake of this.#waiting) wake();
    this.#waiting.clear();
  }

  /** Reads it as the query of `/containerLogs` says. */
  read(query: URLSearchParams): ReadableStream<Uint8Array> {
    const number = (name: string) => Number(query.get(name) ?? Infinity);
    const since = query.has("sinceTime")
      ? Date.parse(query.get("sinceTime")!)
      : Date.now() - number("sinceSeconds") * 1000;
    let next = Math.max(0, this.#entries.length - number("tailLines")), bytesLeft = number("limitBytes");
    let wake = () => {}, cancelled = false;
    return new ReadableStream({
      pull: async (controller) => {
        while (!cancelled) {
          const entry = this.#entries[next];
          if (bytesLeft <= 0 || (!entry && query.get("follow") !== "true")) return controller.close();
          if (!entry) await new Promise<void>((resolve) => this.#waiting.add(wake = resolve));
          else if (next++, Date.parse(entry.time) >= since) {
            const text = `${query.get("timestamps") === "true" ? `${entry.time} ` : ""}${entry.line}\n`;
            const bytes = new TextEncoder().encode(text).slice(0, bytesLeft);
            bytesLeft -= bytes.length;
            return controller.enqueue(bytes);
          }
        }
      },
      cancel: () => {
        cancelled = true;
        this.#waiting.delete(wake);
        wake();
      },
    });
  }
}
