"""Gives freed memory back to the system."""

import ctypes
import platform


def release_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, which can be gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
