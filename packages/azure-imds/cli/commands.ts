import { ImdsClient } from "../client/client.ts";
import type { ImdsClientOptions } from "../client/options.ts";
import type { CallOptions } from "../time/deadline.ts";
import { directFetch } from "../transport/direct_fetch.ts";
import { ImdsError } from "../errors.ts";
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

interface CommandContext extends Invocation {
  imds: ImdsClient;
  limits: CallOptions;
  /** Prints `value` as JSON, or else `text`. */
  print(value: unknown, text: string): void;
}

/** Whether the service never answered. A timeout whose cause has an HTTP status had an answer before it. */
export function isSilence(error: unknown): boolean {
  if (!(error instanceof ImdsError)) {
    return false;
  }
  const wasAnswered = error.cause instanceof ImdsError && error.cause.status !== undefined;
  return error.reason === "Unreachable" || (error.reason === "Timeout" && !wasAnswered);
}

/** Scheduled events may take minutes to answer, so first make sure that there is anything to wait for. */
async function requireAnswer({ imds, limits, timeoutMs }: CommandContext): Promise<void> {
  if (timeoutMs !== undefined) {
    return;
  }
  await imds.getCompute(limits).catch((error) => {
    if (isSilence(error)) {
      throw error;
    }
  });
}

const COMMANDS: Record<CommandName, (context: CommandContext) => Promise<void>> = {
  async instance({ imds, limits, print }) {
    const instance = await imds.getInstance(limits).catch(async (error) => {
      if (!(error instanceof ImdsError && error.reason === "Incomplete")) {
        throw error;
      }
      // Show the half that there is, and still fail.
      const [compute, network] = await Promise.all([
        imds.getCompute(limits).catch(() => undefined),
        imds.getNetwork(limits).catch(() => undefined),
      ]);
      const half = { ...(compute && { compute }), ...(network && { network }) };
      if (compute || network) {
        print(half, formatInstance(half));
      }
      throw error;
    });
    print(instance, formatInstance(instance));
  },

  async loadbalancer({ imds, limits, print }) {
    const metadata = await imds.getLoadBalancer(limits);
    print(metadata ?? null, formatLoadBalancer(metadata));
  },

  async events(context) {
    const { imds, flags, json, timeoutMs, print } = context;
    await requireAnswer(context);
    if (!flags.watch) {
      const document = await imds.getScheduledEvents({ timeoutMs });
      return print(document, formatEvents(document.Events));
    }
    if (!json) {
      console.error("Watching for scheduled events. Press Ctrl+C to stop.");
    }
    for await (const { type, event } of imds.watchScheduledEvents({ timeoutMs })) {
      console.log(json ? formatJson({ type, event }, 0) : formatChange(type, event));
    }
  },

  async approve({ imds, limits, operands, print }) {
    await imds.approveScheduledEvents(operands, limits);
    print({ approved: operands }, printable(`Approved ${operands.join(", ")}`));
  },

  async token({ imds, limits, flags, print }) {
    const identity = { clientId: flags["client-id"], objectId: flags["object-id"], resourceId: flags["resource-id"] };
    const token = await imds.credential(identity).getToken(flags.resource ?? "https://management.azure.com/", limits);
    print(token, token.token);
  },

  async attested({ imds, limits, flags, print }) {
    const document = await imds.getAttestedDocument({ ...limits, nonce: flags.nonce });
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
      limits: { timeoutMs, signal: firstReply?.signal },
      print: (value, text) => console.log(json ? formatJson(value) : text),
    });
  } finally {
    firstReply?.cancel();
  }
}
