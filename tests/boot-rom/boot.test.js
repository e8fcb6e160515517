// The Pico 2's UF2, in an emulator that we did not write and do not correct. Its field arithmetic is
// wrong, so it is asked only for keys. VELU names the program, which finds the image.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { HELLO, INFO } from "./frames.js";
import { Pico } from "./pico.js";

/** @typedef {import("./frames.js").Link} Link */

const CSIDH_KEY = [0x42, 4, 0, 2];
const ANSWER = 0x44;
const PRIMES = 74;
const TRNG = 0x400f0000;
const TRNG_CONFIG = 0x10c;

const velu = process.env.VELU ?? "velu";
const folder = mkdtempSync(join(tmpdir(), "velu-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const uf2 = join(folder, "pico2.uf2");
execFileSync(velu, ["flash", "pico2", "--uf2", uf2], { stdio: "pipe" });

/** @type {(first: number) => number[]} */
const seedFrom = (first) => Array.from({ length: 32 }, (_, index) => first + index);
/** @type {(number: number) => number[]} */
const nonceOf = (number) => [...Buffer.from(String(number).padStart(8, "n"))];

/** @type {(pico: Pico, link: Link, nonce: number[]) => void} */
function expectInfo(pico, link, nonce) {
  const info = pico.until(() => link.receive());
  assert.deepEqual(info.slice(0, 9), [INFO, ...nonce]);
  assert.ok(Buffer.from(info).includes("pico2"));
}

/** @type {(pico: Pico, link: Link, seed: number[]) => void} */
function expectKey(pico, link, seed) {
  const input = JSON.stringify({ op: "csidh-key", seed: Buffer.from(seed).toString("hex") });
  const { result } = JSON.parse(execFileSync(velu, ["eval"], { input, encoding: "utf8" }));
  const [kind, ...answer] = pico.until(() => link.receive());
  assert.equal(kind, ANSWER);
  assert.deepEqual([...Int8Array.from(answer.slice(0, PRIMES))], result);
}

/** @type {(pico: Pico, link: Link, seed: number[]) => void} */
function askForKey(pico, link, seed) {
  link.send([HELLO, ...seed.slice(0, 8)]);
  expectInfo(pico, link, seed.slice(0, 8));
  link.send([...CSIDH_KEY, ...seed]);
  expectKey(pico, link, seed);
}

/** A Pico that has greeted its UART and been enumerated. @returns {Pico} */
function boot() {
  const pico = new Pico(uf2);
  assert.ok(pico.chip.armCore0.PC < 0x8000, "it starts in the boot ROM");
  expectInfo(pico, pico.uart, Array(8).fill(0));
  pico.until(() => pico.isEnumerated);
  return pico;
}

/** Has more answered over USB than the device can queue. @type {(pico: Pico) => void} */
function flood(pico) {
  for (let number = 0; number < 25; number++) pico.usb.send([HELLO, ...nonceOf(number)]);
  pico.run(10e6);
  assert.deepEqual(pico.usb.incoming, []);
}

test("each link answers csidh-key as the host does, and the other stays silent", () => {
  const pico = boot();
  for (const [index, link] of [pico.uart, pico.usb, pico.uart].entries()) {
    const seed = seedFrom(1 + 32 * index);
    askForKey(pico, link, seed);
    pico.run(100e3);
    assert.deepEqual([pico.uart.incoming, pico.usb.incoming], [[], []]);
    assert.deepEqual(new Set(pico.chip.usbDPRAM.subarray(0x180, 0x240)), new Set([0]));
  }
});

test("USB holds back what the queue has no room for, and loses none of it", () => {
  const pico = boot();
  askForKey(pico, pico.usb, seedFrom(1));
  const resume = pico.stopReading();
  const nonces = Array.from({ length: 400 }, (_, number) => nonceOf(number));
  for (const nonce of nonces) pico.usb.send([HELLO, ...nonce]);
  pico.run(3e6);
  assert.ok(pico.usb.outgoing.length > 0);
  resume();
  for (const nonce of nonces) expectInfo(pico, pico.usb, nonce);
});

test("a USB host that never reads does not keep the UART's waiting", () => {
  const pico = boot();
  pico.stopReading();
  flood(pico);
  askForKey(pico, pico.uart, seedFrom(1));
});

test("what a USB host left unread when it closed the port is dropped", () => {
  const pico = boot();
  pico.setDtr(true);
  const resume = pico.stopReading();
  flood(pico);
  pico.setDtr(false);
  pico.run(1e6);
  pico.setDtr(true);
  resume();
  pico.run(1e6);
  // Only the packet that the controller already had.
  assert.ok(pico.usb.incoming.splice(0).length <= 64);
  askForKey(pico, pico.usb, seedFrom(1));
});

test("the TRNG's chain has another length for each block", () => {
  const pico = boot();
  const trng = pico.chip.findPeripheral(TRNG);
  const write = trng.writeUint32.bind(trng);
  /** @type {number[]} */
  const lengths = [];
  trng.writeUint32 = (offset, value) => {
    if (offset === TRNG_CONFIG) lengths.push(value);
    write(offset, value);
  };
  askForKey(pico, pico.uart, seedFrom(1));
  assert.equal(lengths.length, Math.ceil(1024 / 24));
  assert.deepEqual(new Set(lengths), new Set([0, 1, 2, 3]));
  assert.ok(lengths.every((length, block) => length !== lengths[block - 1]));
});

test("the boot ROM refuses an image with a flipped bit in its definition", () => {
  const image = readFileSync(uf2);
  const start = image.indexOf(Buffer.from("d3deffff", "hex"));
  assert.ok(start > 0);
  // The lowest bit of the image's type, which says that it is an executable.
  image[start + 6] ^= 1;
  const flipped = join(folder, "flipped.uf2");
  writeFileSync(flipped, image);
  const pico = new Pico(flipped);
  // The ROM falls back to its USB drive, by a `bxns` that the emulator lacks.
  assert.throws(() => pico.run(2 * boot().steps), /Unimplemented .* at 0x7ff4 \(0x4704\)/);
  assert.ok(pico.chip.armCore0.PC < 0x8000, "it stays in the boot ROM");
  assert.deepEqual(pico.uart.incoming, []);
});
