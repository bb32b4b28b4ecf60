/**
 * Decompresses a gzip body. `DecompressionStream` refuses a body of several members, which RFC 1952 allows and Go's
 * client reads, so this uses `node:zlib`.
 */
export function gunzip(compressed: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const reader = compressed.getReader();
  const opening = openInflater(reader);
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await (await opening).next();
      if (done) {
        controller.close();
      } else {
        controller.enqueue(new Uint8Array(value.buffer, value.byteOffset, value.length));
      }
    },
    cancel: (reason) => reader.cancel(reason).catch(() => {}),
  }, { highWaterMark: 0 });
}

/** Feeds the inflater only as fast as its output is taken, so a small reply cannot fill the memory. */
async function openInflater(reader: ReadableStreamDefaultReader<Uint8Array>): Promise<AsyncIterator<Uint8Array>> {
  const { createGunzip } = await import("node:zlib");
  const inflater = createGunzip({ chunkSize: 64 * 1024 });
  inflater.on("error", (error) => reader.cancel(error).catch(() => {}));

  async function feed(): Promise<void> {
    while (true) {
      const { done, value } = await reader.read();
      if (done) {
        inflater.end();
        return;
      }
      await new Promise((resolve) => inflater.write(value, resolve));
    }
  }
  feed().catch((error) => inflater.destroy(error));
  return inflater[Symbol.asyncIterator]();
}
