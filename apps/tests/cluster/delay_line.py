"""Usage: delay_line.py MILLISECONDS TAP TAP [TAP TAP...]

Passes frames both ways between each pair of tap devices, that much later. Not every kernel has
netem, and wirefilter keeps only whole milliseconds.
"""

import fcntl
import os
import select
import struct
import sys
import time
from collections import deque

# From <linux/if_tun.h>.
TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000


def attach(name: str) -> int:
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TAP | IFF_NO_PI))
    return tap


def relay(delay_seconds: float, taps: list[int]) -> None:
    other_end = {tap: taps[place ^ 1] for place, tap in enumerate(taps)}
    held: deque[tuple[float, int, bytes]] = deque()
    while True:
        timeout = max(held[0][0] - time.monotonic(), 0) if held else None
        for tap in select.select(taps, [], [], timeout)[0]:
            held.append((time.monotonic() + delay_seconds, other_end[tap], os.read(tap, 65536)))
        while held and held[0][0] <= time.monotonic():
            os.write(*held.popleft()[1:])


if __name__ == "__main__":
    relay(float(sys.argv[1]) / 1000, [attach(name) for name in sys.argv[2:]])
