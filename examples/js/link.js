// Velu's frames over TCP, as docs/protocol.md describes them.

import { connect } from "node:net";
import crc32 from "crc-32";

const START = Buffer.from("Ve\x01");
const HEADER = 7;
const BLOCK = 254;

/** COBS. @type {(bytes: Buffer) => Buffer} */
function stuff(bytes) {
  const zero = bytes.subarray(0, BLOCK).indexOf(0);
  const run = bytes.subarray(0, zero < 0 ? BLOCK : zero);
  const rest = run.length < bytes.length ? [stuff(bytes.subarray(zero < 0 ? BLOCK : zero + 1))] : [];
  return Buffer.concat([Buffer.of(run.length + 1), run, ...rest]);
}

/** Its inverse. @type {(bytes: Buffer) => Buffer} */
function unstuff(bytes) {
  const [run, rest] = [bytes.subarray(1, bytes[0]), bytes.subarray(bytes[0])];
  if (!rest.length) return run;
  return Buffer.concat([run, Buffer.alloc(run.length < BLOCK ? 1 : 0), unstuff(rest)]);
}

/** @type {(number: number) => Buffer} */
export const u16 = (number) => Buffer.of(number & 0xff, number >> 8);

export class Link {
  sent = 0;
  unread = Buffer.alloc(0);

  /** @param {string} host @param {number} port */
  constructor(host, port) {
    this.socket = connect(port, host);
    this.socket.setTimeout(300_000, () => this.socket.destroy(new Error("the server is silent")));
    this.chunks = this.socket[Symbol.asyncIterator]();
  }

  /** Sends a message, and gives the answer. @param {Buffer} message @returns {Promise<Buffer>} */
  async ask(message) {
    const body = Buffer.concat([START, u16(this.sent++), u16(message.length), message]);
    const checksum = Buffer.alloc(4);
    checksum.writeInt32LE(crc32.buf(body));
    this.socket.write(Buffer.concat([Buffer.of(0), stuff(Buffer.concat([body, checksum])), Buffer.of(0)]));

    while (this.unread.indexOf(0, 1) < 0) {
      const { done, value } = await this.chunks.next();
      if (done) throw new Error("the server hung up");
      this.unread = Buffer.concat([this.unread, value]);
    }
    const end = this.unread.indexOf(0, 1);
    const frame = unstuff(this.unread.subarray(1, end));
    this.unread = this.unread.subarray(end + 1);
    const isWhole = frame.length > HEADER + 4 && frame.readInt32LE(frame.length - 4) === crc32.buf(frame.subarray(0, -4));
    if (!isWhole || !START.equals(frame.subarray(0, 3))) throw new Error("a frame is damaged");
    return frame.subarray(HEADER, -4);
  }
}
