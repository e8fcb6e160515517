"""A USB host that enumerates a CDC-ACM device, opens it, and joins it to a pseudo-terminal."""

import struct
from collections.abc import Generator, Iterator

from bus import ChipError
from line import BACKLOG, Terminal

from .usb import BUS_RESET, Controller

PACKET = 64
IN = 0x80
ADDRESS = 9
# Each request's bmRequestType and bRequest.
GET_DESCRIPTOR, SET_ADDRESS, SET_CONFIGURATION = (0x80, 6), (0, 5), (0, 9)
SET_LINE_CODING, SET_CONTROL_LINE_STATE = (0x21, 0x20), (0x21, 0x22)
DEVICE, CONFIGURATION, STRING, ENDPOINT = 1, 2, 3, 5
BULK = 2
ENGLISH = 0x409
DTR_AND_RTS = 3

Steps = Generator[bool, None, bytes]


def transact(usb: Controller, endpoint: int, toggle: int, packet: bytes = b"") -> Steps:
    while (answer := usb.transact(endpoint, toggle, packet)) is None:
        yield False
    yield True
    return answer


def setup(usb: Controller, kind: tuple[int, int], value: int, index: int, length: int) -> Iterator[bool]:
    usb.setup(struct.pack("<BBHHH", *kind, value, index, length))
    yield True
    while usb.status:
        yield False


def command(usb: Controller, kind: tuple[int, int], value: int, data: bytes = b"") -> Iterator[bool]:
    yield from setup(usb, kind, value, 0, len(data))
    if data:
        yield from transact(usb, 0, 1, data)
    yield from transact(usb, IN, 1)


def descriptor(usb: Controller, kind: int, number: int = 0, language: int = 0) -> Steps:
    yield from setup(usb, GET_DESCRIPTOR, kind << 8 | number, language, 255)
    data, toggle = b"", 1
    while True:
        packet = yield from transact(usb, IN, toggle)
        data, toggle = data + packet, toggle ^ 1
        if len(packet) < PACKET:
            break
    yield from transact(usb, 0, 1)
    if data[1:2] != bytes([kind]):
        raise ChipError(f"the USB descriptor of type {kind} is {data.hex()}")
    return data


def bulk_endpoints(configuration: bytes) -> list[int]:
    endpoints = []
    while configuration:
        if configuration[1] == ENDPOINT and configuration[3] == BULK:
            endpoints.append(configuration[2])
        configuration = configuration[max(configuration[0], 2) :]
    return sorted(endpoints)


def host(usb: Controller, terminal: Terminal) -> Iterator[bool]:
    while not usb.is_attached():
        yield False
    usb.status |= BUS_RESET
    while usb.status:
        yield False
    yield from command(usb, SET_ADDRESS, ADDRESS)
    device = yield from descriptor(usb, DEVICE)
    if usb.address.value != ADDRESS:
        raise ChipError("the USB device has not taken its address")
    for number in filter(None, device[14:17]):
        yield from descriptor(usb, STRING, number, ENGLISH)
    outward, inward = bulk_endpoints((yield from descriptor(usb, CONFIGURATION)))
    yield from command(usb, SET_CONFIGURATION, 1)
    yield from command(usb, SET_LINE_CODING, 0, struct.pack("<IBBB", 1_000_000, 0, 0, 8))
    yield from command(usb, SET_CONTROL_LINE_STATE, DTR_AND_RTS)
    yield from relay(usb, terminal, outward, inward)


def relay(usb: Controller, terminal: Terminal, outward: int, inward: int) -> Iterator[bool]:
    out_toggle = in_toggle = 0
    # A real host's driver keeps full packets until a short one comes, or its own buffer is full.
    held = b""
    while True:
        packet = usb.transact(inward, in_toggle) if len(terminal.to_host) < BACKLOG // 2 else None
        if packet is not None:
            in_toggle, held = in_toggle ^ 1, held + packet
            if len(packet) < PACKET or len(held) >= 4096:
                terminal.to_host += held
                held = b""
        elif waiting := bytes(terminal.from_host[:PACKET]):
            packet = usb.transact(outward, out_toggle, waiting)
            if packet is not None:
                out_toggle ^= 1
                terminal.take(len(packet))
        yield packet is not None
