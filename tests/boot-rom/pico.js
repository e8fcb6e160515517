// A Pico 2 in rp2350js, which starts in the real boot ROM, with a host on each of its links.

import { createSetupPacket, DataDirection, RP2350, SetupRecipient, SetupType, USBCDC } from "rp2350js";
import { Link } from "./frames.js";

/** The steps in which the UART carries a byte. */
const BYTE_STEPS = 1000;
/** The most steps that anything may take. A query takes a few million. */
const LIMIT = 100e6;
const SET_CONTROL_LINE_STATE = 0x22;
const AVAILABLE = 1 << 10;

export class Pico {
  chip = new RP2350({ coreArch: "arm" });
  uart = new Link();
  usb = new Link();
  isEnumerated = false;
  steps = 0;

  /** @param {string} uf2 */
  constructor(uf2) {
    const quiet = () => {};
    this.chip.logger = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    this.chip.loadFirmware(uf2);
    this.chip.uart[0].onByte = (byte) => this.uart.incoming.push(byte);
    this.host = new USBCDC(this.chip.usbCtrl);
    this.host.onSerialData = (bytes) => this.usb.incoming.push(...bytes);
    this.host.onDeviceConnected = () => {
      this.isEnumerated = true;
    };
  }

  /** @param {number} steps */
  run(steps) {
    for (const end = this.steps + steps; this.steps < end; this.steps += BYTE_STEPS) {
      for (const byte of this.uart.outgoing.splice(0, 1)) this.chip.uart[0].feedByte(byte);
      const room = this.host.txFIFO.size - this.host.txFIFO.itemCount;
      for (const byte of this.usb.outgoing.splice(0, room)) this.host.sendSerialByte(byte);
      for (let step = 0; step < BYTE_STEPS; step++) this.chip.step();
    }
  }

  /** Runs until `poll` has something. @type {<T>(poll: () => T | undefined | false) => T} */
  until(poll) {
    for (const end = this.steps + LIMIT; this.steps < end; this.run(BYTE_STEPS)) {
      const found = poll();
      if (found) return found;
    }
    throw new Error(`the image is stuck near 0x${this.chip.armCore0.PC.toString(16)}`);
  }

  /** Opens or closes the USB port, as a host's driver does. @param {boolean} isOpen */
  setDtr(isOpen) {
    const request = createSetupPacket({
      dataDirection: DataDirection.HostToDevice,
      type: SetupType.Class,
      recipient: SetupRecipient.Interface,
      bRequest: SET_CONTROL_LINE_STATE,
      wValue: Number(isOpen),
      wIndex: 0,
      wLength: 0,
    });
    this.chip.usbCtrl.sendSetupPacket(request);
    this.run(100 * BYTE_STEPS);
  }

  /** Leaves the device's next bulk packet unread. @returns {() => void} What reads on. */
  stopReading() {
    const controller = this.chip.usbCtrl;
    const transfer = controller.DPRAMUpdated.bind(controller);
    let resume = () => {};
    controller.DPRAMUpdated = (offset, value) => {
      const isBulkIn = offset > 0x80 && offset < 0x100 && offset % 8 === 0;
      if (isBulkIn && value & AVAILABLE) resume = () => transfer(offset, value);
      else transfer(offset, value);
    };
    return () => {
      controller.DPRAMUpdated = transfer;
      resume();
    };
  }
}
