/** One tab of headless Chromium, driven through the DevTools protocol. */
import { eventually, Program } from "../support/program.ts";

const FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking " +
  "--disable-component-update --disable-sync --no-proxy-server --hide-scrollbars --remote-debugging-port=0";

export class Browser implements AsyncDisposable {
  /** What the browser has complained of, such as a breach of the content security policy. */
  readonly complaints: string[] = [];
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;

  static async start(): Promise<Browser> {
    await using stack = new AsyncDisposableStack();
    const profile = await Deno.makeTempDir();
    stack.defer(async () =>
      void await eventually("the profile to go", () => Deno.remove(profile, { recursive: true }).then(() => true))
    );
    const flags = [...FLAGS.split(" "), `--user-data-dir=${profile}`, ...Deno.uid() === 0 ? ["--no-sandbox"] : []];
    const program = new Program(Deno.env.get("CHROMIUM") ?? "chromium", [...flags, "about:blank"]);
    stack.defer(async () => void await program.stop("SIGTERM"));
    const tab = await eventually("Chromium", async () => {
      const [port] = (await Deno.readTextFile(`${profile}/DevToolsActivePort`)).split("\n");
      const targets: Record<string, string>[] = await (await fetch(`http://127.0.0.1:${port}/json`)).json();
      return targets.find(({ type }) => type === "page")?.webSocketDebuggerUrl;
    });
    const socket = new WebSocket(tab);
    await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
    const browser = new Browser(socket, stack.move());
    await browser.#send("Log.enable");
    return browser;
  }

  private constructor(private readonly socket: WebSocket, private readonly resources: AsyncDisposableStack) {
    socket.onmessage = ({ data }) => {
      const { id, result, error, method, params } = JSON.parse(data);
      if (method === "Log.entryAdded") {
        this.complaints.push(params.entry.text);
      }
      if (error) {
        this.#waiting.get(id)?.reject(new Error(error.message));
      } else {
        this.#waiting.get(id)?.resolve(result);
      }
      this.#waiting.delete(id);
    };
    socket.onclose = () => this.#waiting.forEach(({ reject }) => reject(new Error("Chromium has gone")));
  }

  /** Loads a page, and waits for its `main` element. */
  async open(url: URL, { width = 1100, scheme = "light" } = {}): Promise<void> {
    await this.#send("Emulation.setDeviceMetricsOverride", {
      width,
      height: 400,
      deviceScaleFactor: 1.5,
      mobile: false,
    });
    await this.#send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
    await this.#send("Page.navigate", { url });
    await eventually(
      "the page",
      () => this.evaluate("document.readyState === 'complete' && !!document.querySelector('main')"),
    );
  }

  /** The value of a JavaScript expression in the page. */
  async evaluate<T>(expression: string): Promise<T> {
    type Reply = { result: { value: T; description?: string }; exceptionDetails?: unknown };
    const { result, exceptionDetails } = await this.#send<Reply>("Runtime.evaluate", {
      expression,
      returnByValue: true,
    });
    if (exceptionDetails) {
      throw new Error(result.description);
    }
    return result.value;
  }

  /** Saves the whole page as `NAME.png` in the folder `SCREENSHOTS`, if that is set. */
  async screenshot(name: string): Promise<void> {
    const folder = Deno.env.get("SCREENSHOTS");
    if (!folder) {
      return;
    }
    const { data } = await this.#send<{ data: string }>("Page.captureScreenshot", { captureBeyondViewport: true });
    await Deno.mkdir(folder, { recursive: true });
    await Deno.writeFile(`${folder}/${name}.png`, Uint8Array.fromBase64(data));
  }

  #send<T>(method: string, params: object = {}): Promise<T> {
    if (this.socket.readyState !== WebSocket.OPEN) {
      throw new Error("Chromium has gone");
    }
    const reply = Promise.withResolvers<unknown>();
    this.#waiting.set(++this.#lastId, reply);
    this.socket.send(JSON.stringify({ id: this.#lastId, method, params }));
    return reply.promise as Promise<T>;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.socket.close();
    await this.resources.disposeAsync();
  }
}
