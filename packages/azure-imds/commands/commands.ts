import { ImdsClient } from "../client/client.ts";
import type { ImdsClientOptions } from "../client/options.ts";
import type { CallOptions } from "../time/deadline.ts";
import { directFetch } from "../transport/direct_fetch.ts";
import { ImdsError } from "../transport/error.ts";
import type { CommandName, Invocation } from "./arguments.ts";
import { limitFirstReply } from "./first_reply.ts";
import {
  formatAttested,
  formatChange,
  formatEvents,
  formatInstance,
  formatJson,
  formatLoadBalancer,
  printable,
} from "./format.ts";

/** Off Azure nothing answers, and the user should hear so soon. */
const FIRST_REPLY_MS = 5000;

/** What a test replaces. */
interface Environment extends Pick<ImdsClientOptions, "fetch" | "clock"> {
  firstReplyMs?: number | undefined;
}

interface Session extends Invocation {
  imds: ImdsClient;
  wait: CallOptions;
  /** Prints `value` as JSON, or else `text`. */
  print(value: unknown, text: string): void;
}

/** Whether nothing answered at all. */
export function isSilence(error: unknown): boolean {
  return error instanceof ImdsError &&
    (error.reason === "Unreachable" || (error.reason === "Timeout" && !(error.cause as ImdsError | undefined)?.status));
}

/** Scheduled events may take minutes to answer, so first make sure that there is anything to wait for. */
async function requireAnswer({ imds, wait, timeoutMs }: Session): Promise<void> {
  if (timeoutMs !== undefined) return;
  await imds.getCompute(wait).catch((error) => {
    if (isSilence(error)) throw error;
  });
}

const COMMANDS: Record<CommandName, (session: Session) => Promise<void>> = {
  async instance({ imds, wait, print }) {
    const instance = await imds.getInstance(wait).catch(async (error) => {
      if (!(error instanceof ImdsError && error.reason === "Incomplete")) throw error;
      // Show the half that there is, and still fail.
      const [compute, network] = await Promise.all([
        imds.getCompute(wait).catch(() => undefined),
        imds.getNetwork(wait).catch(() => undefined),
      ]);
      const half = { ...(compute && { compute }), ...(network && { network }) };
      if (compute || network) print(half, formatInstance(half));
      throw error;
    });
    print(instance, formatInstance(instance));
  },

  async loadbalancer({ imds, wait, print }) {
    const metadata = await imds.getLoadBalancer(wait);
    print(metadata ?? null, formatLoadBalancer(metadata));
  },

  async events(session) {
    const { imds, flags, json, timeoutMs, print } = session;
    await requireAnswer(session);
    if (!flags.watch) {
      const document = await imds.getScheduledEvents({ timeoutMs });
      return print(document, formatEvents(document.Events));
    }
    if (!json) console.error("Watching for scheduled events. Press Ctrl+C to stop.");
    for await (const { type, event } of imds.watchScheduledEvents({ timeoutMs })) {
      console.log(json ? formatJson({ type, event }, 0) : formatChange(type, event));
    }
  },

  async approve({ imds, wait, operands, print }) {
    await imds.approveScheduledEvents(operands, wait);
    print({ approved: operands }, printable(`Approved ${operands.join(", ")}`));
  },

  async token({ imds, wait, flags, print }) {
    const identity = { clientId: flags["client-id"], objectId: flags["object-id"], resourceId: flags["resource-id"] };
    const token = await imds.credential(identity).getToken(flags.resource ?? "https://management.azure.com/", wait);
    print(token, token.token);
  },

  async attested({ imds, wait, flags, print }) {
    const document = await imds.getAttestedDocument({ ...wait, nonce: flags.nonce });
    print(document, formatAttested(document));
  },
};

/** Without `--timeout`, a short limit holds until the service first replies, and the client's retry rules after that. */
export async function runCommand(invocation: Invocation, environment: Environment = {}): Promise<void> {
  const { command, flags, json, timeoutMs } = invocation;
  const { fetch = directFetch, clock, firstReplyMs = FIRST_REPLY_MS } = environment;
  const firstReply = timeoutMs === undefined ? limitFirstReply(fetch, firstReplyMs) : undefined;
  const logger = flags.watch ? { warn: (message: string) => console.error(`imds: ${printable(message)}`) } : undefined;
  try {
    await COMMANDS[command]({
      ...invocation,
      imds: new ImdsClient({ endpoint: flags.endpoint, fetch: firstReply?.fetch ?? fetch, clock, logger }),
      wait: { timeoutMs, signal: firstReply?.signal },
      print: (value, text) => console.log(json ? formatJson(value) : text),
    });
  } finally {
    firstReply?.cancel();
  }
}
