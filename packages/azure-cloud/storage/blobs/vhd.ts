/** The footer that makes a run of sectors a fixed virtual hard disk, by Microsoft's VHD specification 1.0. */

export const FOOTER_BYTES = 512;

const SECTOR_BYTES = 512;
const EPOCH_MS = Date.UTC(2000, 0, 1);
const MAX_CYLINDERS = 65_535;

export interface Geometry {
  cylinders: number;
  heads: number;
  sectorsPerTrack: number;
}

export function geometryOf(sizeBytes: number): Geometry {
  const total = Math.min(Math.floor(sizeBytes / SECTOR_BYTES), MAX_CYLINDERS * 16 * 255);
  const shaped = (sectorsPerTrack: number, heads: number): Geometry => (
    { cylinders: Math.floor(total / sectorsPerTrack / heads), heads, sectorsPerTrack }
  );
  if (total >= MAX_CYLINDERS * 16 * 63) return shaped(255, 16);
  const small = [shaped(17, Math.max(4, Math.ceil(Math.floor(total / 17) / 1024))), shaped(31, 16)];
  return small.find(({ cylinders, heads }) => heads <= 16 && cylinders < 1024) ?? shaped(63, 16);
}

/** The last 512 bytes of a fixed VHD that holds `sizeBytes` of data. */
export function vhdFooter(sizeBytes: number, createdMs: number, uuid: string): Uint8Array<ArrayBuffer> {
  const footer = new Uint8Array(FOOTER_BYTES);
  const view = new DataView(footer.buffer);
  const setText = (offset: number, text: string) => footer.set(new TextEncoder().encode(text), offset);
  const { cylinders, heads, sectorsPerTrack } = geometryOf(sizeBytes);
  setText(0, "conectix");
  view.setUint32(8, 2); // features: only the bit that is always set
  view.setUint32(12, 0x0001_0000); // format version
  footer.fill(0xff, 16, 24); // a fixed disk has no header to point to
  view.setUint32(24, Math.max(Math.floor((createdMs - EPOCH_MS) / 1000), 0));
  setText(28, "kbts"); // creator, and its version
  view.setUint32(32, 0x0001_0000);
  setText(36, "Wi2k");
  view.setBigUint64(40, BigInt(sizeBytes)); // original size
  view.setBigUint64(48, BigInt(sizeBytes)); // current size
  view.setUint16(56, cylinders);
  footer.set([heads, sectorsPerTrack], 58);
  view.setUint32(60, 2); // disk type: fixed
  footer.set(uuid.match(/[\da-f]{2}/gi)!.map((byte) => parseInt(byte, 16)), 68);
  view.setUint32(64, ~footer.reduce((sum, byte) => sum + byte, 0) >>> 0);
  return footer;
}
