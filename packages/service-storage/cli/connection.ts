/** Serves HTTP on one accepted connection, which `Deno.serve` cannot do. Deno closes a WebSocket on such a connection. */

export type Handler = (request: Request, info: Deno.ServeHandlerInfo) => Response | Promise<Response>;

export interface ServedConnection {
  /** Settles when the connection has closed. */
  finished: Promise<void>;
  /** Closes it once its open requests are answered. */
  shutdown(): Promise<void>;
  /** Closes it now. */
  cut(): void;
}

/** The function that `Deno.serve` is built on. Deno does not document it. It is the same from 2.5 to 2.9. */
type ServeHttpOnConnection = (
  connection: Deno.Conn,
  signal: { addEventListener(type: "abort", listener: () => void): void },
  handler: Handler,
  onError: (error: unknown) => Response,
  onListen: () => void,
) => Omit<ServedConnection, "cut">;

interface Internals {
  serveHttpOnConnection?: ServeHttpOnConnection;
}

/** Gives the function that serves a connection, if this version of Deno has what it takes. */
export function connectionServer(
  onError: (error: unknown) => Response,
): ((connection: Deno.Conn, handler: Handler) => ServedConnection) | undefined {
  const internals: Internals | undefined = Reflect.get(Deno, Reflect.get(Deno, "internal"));
  const serveHttp = internals?.serveHttpOnConnection;
  if (!serveHttp) {
    return;
  }
  return (connection, handler) => {
    // Deno's abort listener throws if the connection is already closing. Behind a real signal, that ends the process.
    let abort = () => {};
    const signal = {
      addEventListener(_type: "abort", listener: () => void) {
        abort = listener;
      },
    };
    const server = serveHttp(connection, signal, handler, onError, () => {});
    return {
      finished: server.finished,
      shutdown: () => server.shutdown(),
      cut() {
        try {
          abort();
        } catch { /* It is already closing. */ }
      },
    };
  };
}
