const REREAD_MS = 10_000;

/** Keeps a loaded value for 10 s. If a later load fails, as it may in mid-rotation, the last value stands. */
export function rereading<T>(load: (last: T | undefined) => Promise<T>): (force?: boolean) => Promise<T> {
  let current: Promise<T> | undefined;
  let last: T | undefined;
  let loadedAt = 0;

  function remember(value: T): T {
    last = value;
    return value;
  }

  function fallBack(error: unknown): T {
    if (last !== undefined) {
      return last;
    }
    current = undefined;
    throw error;
  }

  return (force = false) => {
    const isFresh = Math.abs(Date.now() - loadedAt) < REREAD_MS;
    if (!current || force || !isFresh) {
      loadedAt = Date.now();
      current = load(last).then(remember, fallBack);
    }
    return current;
  };
}
