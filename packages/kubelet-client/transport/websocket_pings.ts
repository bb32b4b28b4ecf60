import { LONGEST_TIMER_MS } from "./deadline.ts";
import type { Wire } from "./wire.ts";

/** The size of the frame that answers an empty ping. */
const PONG_BYTES = 2;

/**
 * Calls `ping` after each interval in which the peer sent nothing but a pong, so that no balancer takes the connection
 * for idle. It gives the function that stops this.
 *
 * A peer that is sending or being held back is not pinged. It may have closed its socket with output still unsent, and
 * a ping would then make it reset the connection and drop that output.
 */
export function pingWhenSilent(wire: Wire, intervalMs: number, ping: () => void): () => void {
  if (intervalMs > LONGEST_TIMER_MS) {
    return () => {};
  }
  let seenBytes = wire.receivedBytes;
  const timer = setInterval(() => {
    const isSilent = wire.receivedBytes - seenBytes <= PONG_BYTES;
    seenBytes = wire.receivedBytes;
    if (wire.ended) {
      clearInterval(timer);
    } else if (isSilent && !wire.paused) {
      ping();
    }
  }, intervalMs);
  return () => clearInterval(timer);
}
