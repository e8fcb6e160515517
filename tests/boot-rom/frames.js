// A host's end of a device's link, written from docs/protocol.md and sharing no code with Velu.

import assert from "node:assert/strict";

const MAGIC_AND_VERSION = [0x56, 0x65, 1];
const HEADER = 7;
export const HELLO = 0x40;
export const INFO = 0x41;

/** @type {(bytes: Iterable<number>) => number[]} */
function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return [0, 8, 16, 24].map((shift) => (~crc >>> shift) & 0xff);
}

/** COBS, for fewer than 254 bytes. @type {(bytes: number[]) => number[]} */
function stuff(bytes) {
  const zero = bytes.indexOf(0);
  if (zero < 0) return [bytes.length + 1, ...bytes];
  return [zero + 1, ...bytes.slice(0, zero), ...stuff(bytes.slice(zero + 1))];
}

/** Its inverse. @type {(bytes: number[]) => number[]} */
function unstuff(bytes) {
  const [run, rest] = [bytes.slice(1, bytes[0]), bytes.slice(bytes[0])];
  return rest.length ? [...run, 0, ...unstuff(rest)] : run;
}

export class Link {
  /** The bytes that have yet to reach the device. @type {number[]} */
  outgoing = [];
  /** The bytes that have come from it, and are not yet read. @type {number[]} */
  incoming = [];
  sequence = 0;

  /** @param {number[]} message */
  send(message) {
    if (message[0] === HELLO) this.sequence = 0;
    const body = [...MAGIC_AND_VERSION, this.sequence++, 0, message.length, 0, ...message];
    this.outgoing.push(0, ...stuff([...body, ...crc32(body)]), 0);
  }

  /** The next message, if all of it has come. @returns {number[] | undefined} */
  receive() {
    const end = this.incoming.indexOf(0, 1);
    if (end < 0) return undefined;
    const frame = unstuff(this.incoming.splice(0, end + 1).slice(1, -1));
    assert.deepEqual(frame.slice(0, 3), MAGIC_AND_VERSION);
    assert.deepEqual(frame.slice(-4), crc32(frame.slice(0, -4)));
    return frame.slice(HEADER, -4);
  }
}
