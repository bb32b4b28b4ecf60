/** A journal in three SQLite tables. */
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { outcomeUnknown } from "../api/failures.ts";
import type { Journal } from "./journal.ts";
import { type Change, endOf, type Entry, startOf, type Write } from "./store.ts";

const SQL = {
  head: "SELECT coalesce(max(revision), 0) AS head FROM log",
  get: "SELECT revision, value FROM entries WHERE key = ?",
  scan: "SELECT key, value, revision FROM entries WHERE key >= ? AND key < ? ORDER BY key LIMIT ?",
  put:
    "INSERT INTO entries VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET revision = excluded.revision, value = excluded.value",
  remove: "DELETE FROM entries WHERE key = ?",
  revisionOf: "SELECT revision FROM entries WHERE key = ?",
  isHeld: "SELECT 1 FROM claims WHERE claim = ?",
  allClaims: "SELECT json_group_array(claim) AS claims FROM claims",
  claim: "INSERT INTO claims VALUES (?, ?)",
  release: "DELETE FROM claims WHERE claim = ?",
  changes: "SELECT * FROM log WHERE revision > ? ORDER BY revision LIMIT ?",
  record: "INSERT INTO log VALUES (?, ?, ?, ?, (SELECT value FROM entries WHERE key = ?))",
  trim: "DELETE FROM log WHERE revision <= ?",
};

interface LogRow {
  revision: number;
  key: string;
  value: string | null;
  previous_revision: number;
  previous_value: string | null;
}

export class SqliteJournal implements Journal {
  readonly name: string;
  readonly pollIntervalMs = 250;
  readonly #db: DatabaseSync;
  readonly #historyLimit: number;
  readonly #sql: Record<keyof typeof SQL, StatementSync>;

  constructor(name: string, db: DatabaseSync, historyLimit: number) {
    this.name = name;
    this.#db = db;
    this.#historyLimit = historyLimit;
    const prepared = Object.entries(SQL).map(([key, text]) => [key, db.prepare(text)]);
    this.#sql = Object.fromEntries(prepared);
  }

  head(): number {
    return Number(this.#sql.head.get()?.head);
  }

  get(key: string): Entry | undefined {
    const row = this.#sql.get.get(key);
    return row && { key, value: String(row.value), revision: Number(row.revision) };
  }

  scan(prefix: string, after: string, limit: number): Entry[] {
    return this.#sql.scan.all(startOf(prefix, after), endOf(prefix), limit)
      .map((row) => ({ key: String(row.key), value: String(row.value), revision: Number(row.revision) }));
  }

  claims(among: readonly string[] | undefined): string[] {
    return among?.filter((claim) => this.#sql.isHeld.get(claim)) ??
      JSON.parse(String(this.#sql.allClaims.get()?.claims));
  }

  changes(after: number, limit: number): Change[] {
    return (this.#sql.changes.all(after, limit) as unknown as LogRow[]).map((row) => ({
      key: row.key,
      revision: row.revision,
      value: row.value ?? undefined,
      previous: row.previous_value === null
        ? undefined
        : { value: row.previous_value, revision: row.previous_revision },
    }));
  }

  commit(writes: readonly Write[]): (number | undefined)[] {
    this.#db.exec("BEGIN IMMEDIATE");
    let committing = false;
    try {
      let head = this.head();
      const results = writes.map((write) => this.#holds(write) ? this.#apply(write, ++head) : undefined);
      this.#sql.trim.run(Math.max(0, head - this.#historyLimit));
      committing = true;
      this.#db.exec("COMMIT");
      return results;
    } catch (error) {
      try {
        this.#db.exec("ROLLBACK");
      } catch { /* SQLite rolls back by itself after some errors. */ }
      // A commit that failed while syncing may still be in the write-ahead log after a restart.
      throw committing ? outcomeUnknown(this.name, error) : error;
    }
  }

  #holds({ key, expect, claim }: Write): boolean {
    return (this.#sql.revisionOf.get(key)?.revision ?? 0) === expect && !this.claims(claim).length;
  }

  #apply({ key, expect, value, claim, release }: Write, revision: number): number {
    const sql = this.#sql;
    sql.record.run(revision, key, value ?? null, expect, key);
    if (value === undefined) sql.remove.run(key);
    else sql.put.run(key, revision, value);
    for (const name of release) sql.release.run(name);
    for (const name of claim) sql.claim.run(name, key);
    return revision;
  }

  close(): void {
    this.#db.close();
  }
}
