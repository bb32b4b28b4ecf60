const frozen = new WeakSet<object>();

function refuse(): never {
  throw new TypeError("Cannot change a cached value: copy it first");
}

/** Makes `root` and every object, array, `Map` and `Set` inside it read-only. */
export function deepFreeze<T>(root: T): T {
  const pending: unknown[] = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || frozen.has(value)) {
      continue;
    }
    frozen.add(value);
    if (value instanceof Map || value instanceof Set) {
      for (const item of value.values()) {
        pending.push(item);
      }
      // Object.freeze does not reach a collection's contents.
      for (const method of [value instanceof Map ? "set" : "add", "delete", "clear"]) {
        Reflect.defineProperty(value, method, { value: refuse });
      }
    }
    Object.freeze(value);
    for (const item of Object.values(value)) {
      pending.push(item);
    }
  }
  return root;
}
