/** Reads Kubernetes' protobuf encoding into the tree that the same object has in JSON. */
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { badRequest, messageOf } from "../api/failures.ts";
import { timestamp } from "../api/meta.ts";
import { field, int32, int64, string, type Struct, struct, type Type } from "../schema/types.ts";
import { parseJson } from "./json.ts";
import type { Tree } from "./tree.ts";

const MAGIC = [0x6b, 0x38, 0x73, 0x00];

const TYPE_META = struct("", "", { apiVersion: field(1, string, ""), kind: field(2, string, "") });
const PAIR = struct("", "", { key: field(1, string, ""), value: field(2, string, "") });
const TIME = struct("", "", { seconds: field(1, int64, "") });
const RAW = struct("", "", { raw: field(1, string, "") });
const INT_OR_STRING = struct("", "", {
  type: field(1, int64, ""),
  int: field(2, int32, ""),
  text: field(3, string, ""),
});

function readValue(reader: BinaryReader, wire: WireType, type: Type): unknown {
  const isVarint = type.kind === "int32" || type.kind === "int64" || type.kind === "boolean";
  if (wire !== (isVarint ? WireType.Varint : WireType.LengthDelimited)) throw new Error(`wrong wire type ${wire}`);
  switch (type.kind) {
    case "int32":
      return reader.int32();
    case "int64":
      return Number(reader.int64());
    case "boolean":
      return reader.bool();
    case "string":
      return reader.string();
    case "time": {
      const { seconds } = readMessage(reader.bytes(), TIME);
      return seconds === undefined ? undefined : timestamp(Number(seconds) * 1000);
    }
    case "intOrString": {
      const { type, int, text } = readMessage(reader.bytes(), INT_OR_STRING);
      return type ? text : int;
    }
    case "fieldsV1":
      return parseJson(String(readMessage(reader.bytes(), RAW).raw ?? "null"));
    case "map":
      return readMessage(reader.bytes(), PAIR);
    case "list":
      return readValue(reader, wire, type.items);
    case "struct":
      return readMessage(reader.bytes(), type);
  }
}

function readMessage(bytes: Uint8Array, type: Struct): Tree {
  const reader = new BinaryReader(bytes);
  const fields = [...type.fields];
  const result: Tree = {};
  while (reader.pos < reader.len) {
    const [tag, wire] = reader.tag();
    if (wire === WireType.StartGroup) throw new Error("groups are not supported");
    const [name, known] = fields.find(([, field]) => field.tag === tag) ?? [];
    if (!name || !known) {
      reader.skip(wire);
      continue;
    }
    const value = readValue(reader, wire, known.type);
    if (known.type.kind === "list") ((result[name] ??= []) as unknown[]).push(value);
    else if (known.type.kind === "map") {
      // Without a prototype, a `__proto__` key is stored like any other, and refused later.
      const pair = value as { key?: string; value?: string };
      ((result[name] ??= Object.create(null)) as Tree)[pair.key ?? ""] = pair.value ?? "";
    } else result[name] = value;
  }
  return result;
}

/** Reads the `k8s\0` envelope and the object inside it. */
export function parseProtobuf(bytes: Uint8Array, type: Struct): Tree {
  try {
    if (MAGIC.some((byte, index) => bytes[index] !== byte)) throw new Error("the k8s prefix is missing");
    const reader = new BinaryReader(bytes.subarray(MAGIC.length));
    let typeMeta: unknown, object: unknown;
    while (reader.pos < reader.len) {
      const [tag, wire] = reader.tag();
      if (tag === 1) typeMeta = readValue(reader, wire, TYPE_META);
      else if (tag === 2) object = readValue(reader, wire, type);
      else readValue(reader, wire, string);
    }
    if (!object) throw new Error("the envelope holds no object");
    return { ...typeMeta as Tree, ...object };
  } catch (error) {
    throw badRequest(`invalid protobuf: ${messageOf(error)}`, error);
  }
}
