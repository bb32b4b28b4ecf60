/**
 * JSON Patch (RFC 6902). Written by hand because kube-apiserver departs from the RFC, and so from every library: it
 * replaces a missing member, takes negative indexes, and tests a missing member as null.
 */
import { badRequest, quote, tooLarge } from "../api/failures.ts";
import { StatusError } from "../errors.ts";
import { checkTree, isTree, MAX_BODY_BYTES, own, sameTree, type Tree } from "../encoding/tree.ts";

const MAX_OPERATIONS = 10_000;

/** Why one operation cannot be applied. */
class Inapplicable extends Error {}

/** A place in the document: a member of an object or an item of a list. It need not hold anything. */
class Place {
  readonly #parent: Tree | unknown[];
  readonly #key: string;

  constructor(root: Tree, pointer: unknown) {
    if (typeof pointer !== "string" || !/^(\/|$)/.test(pointer)) {
      throw new Inapplicable(`${quote(pointer)} is no path`);
    }
    const keys = `document${pointer}`.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (keys.includes("__proto__")) {
      throw badRequest('the key "__proto__" is not allowed');
    }
    this.#parent = root;
    this.#key = keys[0]!;
    for (const key of keys.slice(1)) {
      const parent = this.get();
      if (!isTree(parent) && !Array.isArray(parent)) {
        throw new Inapplicable(`${quote(pointer)} has no parent`);
      }
      this.#parent = parent;
      this.#key = key;
    }
  }

  #index(length: number): number {
    const index = /^-?\d+$/.test(this.#key) ? Number(this.#key) : NaN;
    if (index >= -length && index < length) {
      return index < 0 ? index + length : index;
    }
    throw new Inapplicable(`the list has no index ${quote(this.#key)}`);
  }

  get(): unknown {
    const parent = this.#parent;
    return Array.isArray(parent) ? parent[this.#index(parent.length)] : own(parent, this.#key);
  }

  add(value: unknown): void {
    const parent = this.#parent;
    if (!Array.isArray(parent)) {
      parent[this.#key] = value;
    } else {
      parent.splice(this.#key === "-" ? parent.length : this.#index(parent.length + 1), 0, value);
    }
  }

  replace(value: unknown): void {
    const parent = this.#parent;
    if (Array.isArray(parent)) {
      parent[this.#index(parent.length)] = value;
    } else {
      parent[this.#key] = value;
    }
  }

  remove(): unknown {
    const parent = this.#parent, value = this.get();
    if (value === undefined) {
      throw new Inapplicable(`there is no ${quote(this.#key)} to remove`);
    }
    if (Array.isArray(parent)) {
      parent.splice(this.#index(parent.length), 1);
    } else {
      delete parent[this.#key];
    }
    return value;
  }
}

/** Gives the patched tree, and changes neither argument. */
export function jsonPatch(target: unknown, operations: unknown): unknown {
  if (!Array.isArray(operations) || !operations.every(isTree)) {
    throw badRequest("a JSON patch is a list of operations");
  }
  if (operations.length > MAX_OPERATIONS) {
    throw tooLarge(`a JSON patch may have ${MAX_OPERATIONS} operations`);
  }
  const root = { document: structuredClone(target) };
  let copyBudget = MAX_BODY_BYTES;
  structuredClone(operations).forEach(({ op, path, from, value = null }, index) => {
    const at = (pointer: unknown) => new Place(root, pointer);
    try {
      if (op === "add" || op === "replace") {
        at(path)[op](value);
      } else if (op === "remove") {
        at(path).remove();
      } else if (op === "move") {
        const moved = at(from).remove();
        at(path).add(moved);
      } else if (op === "copy") {
        const copied = at(from).get() ?? null;
        copyBudget -= checkTree(copied, copyBudget);
        at(path).add(structuredClone(copied));
      } else if (op !== "test") {
        throw new Inapplicable(`${quote(op)} is no operation`);
      } else if (!sameTree(at(path).get() ?? null, value)) {
        throw new Inapplicable(`${quote(path)} is not ${quote(value)}`);
      }
    } catch (error) {
      if (!(error instanceof Inapplicable)) {
        throw error;
      }
      throw new StatusError("Invalid", `operation ${index} of the JSON patch failed: ${error.message}`);
    }
  });
  checkTree(root.document);
  return root.document;
}
