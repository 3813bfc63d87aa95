"""A window that shows frames at a steady pace. Several can be open, and each closes by itself."""

import math
import os
import time
import weakref
from collections.abc import Sequence

import pygame

from arcade_envs.display.drawing import new_surface

_INVISIBLE_DRIVERS = ("dummy", "offscreen", "evdev")
_DESKTOP_MARGINS = (16, 96)  # for the window's frame and a task bar
_LONGEST_NAP = 0.02
_MOSAIC_GAP = 4
_SDL_WINDOW_EVENT = (
    0x200  # the desktop's events wait under this type, where asking for WINDOWCLOSE misses them
)

_open_windows: "weakref.WeakSet[Window]" = weakref.WeakSet()


def has_screen() -> bool:
    """Whether a window could be seen. An invisible video driver counts if the user asked for it."""
    try:
        _start_video()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in _INVISIBLE_DRIVERS or bool(os.environ.get("SDL_VIDEODRIVER"))


def require_screen(way_out: str) -> None:
    if not has_screen():
        raise OSError(
            "there is no display to open a window on. Run this on a desktop, or over `ssh -X` so that "
            f"DISPLAY is set. {way_out}"
        )


def room_on_screen() -> tuple[int, int]:
    """The size of the largest window that fits."""
    _start_video()
    width, height = pygame.display.get_desktop_sizes()[0]
    return width - _DESKTOP_MARGINS[0], height - _DESKTOP_MARGINS[1]


def asks_to_quit(event: pygame.Event) -> bool:
    is_quit_key = event.type == pygame.KEYDOWN and event.key in (pygame.K_ESCAPE, pygame.K_q)
    return is_quit_key or event.type in (pygame.QUIT, pygame.WINDOWCLOSE)


def mosaic(frames: Sequence[pygame.Surface]) -> pygame.Surface:
    """Frames of one size, laid out in a near square."""
    if len(frames) == 1:
        return frames[0]
    across = math.ceil(math.sqrt(len(frames)))
    width, height = (length + _MOSAIC_GAP for length in frames[0].get_size())
    whole = new_surface(
        (across * width - _MOSAIC_GAP, math.ceil(len(frames) / across) * height - _MOSAIC_GAP)
    )
    for index, frame in enumerate(frames):
        whole.blit(frame, (index % across * width, index // across * height))
    return whole


class Window:
    """Opens at the first frame, which is shrunk if the screen is too small for it.

    It leaves keys and clicks in Pygame's event queue, for whichever loop wants them.
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self.closed = False
        self._window: pygame.Window | None = None
        self._due = -math.inf

    def show(self, frame: pygame.Surface, fps: float) -> None:
        """Wait for the frame's turn, and show it. A closed window does neither."""
        self.wait(fps)
        if self.closed:
            return
        window = self._window or self._open(frame.get_size())
        screen = window.get_surface()
        if screen.get_size() != frame.get_size():
            frame = pygame.transform.smoothscale(frame, screen.get_size())
        screen.blit(frame, (0, 0))
        window.flip()

    def wait(self, fps: float) -> None:
        """Let one frame's time pass since the last, while answering the desktop."""
        # Deadlines rather than Pygame's clock, which counts whole milliseconds and makes 60 into 62.5.
        self._due = max(self._due + 1 / fps, time.perf_counter())
        self._answer_desktop()
        while not self.closed and (left := self._due - time.perf_counter()) > 0:
            time.sleep(min(left, _LONGEST_NAP))
            self._answer_desktop()

    def close(self) -> None:
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window, self.closed = None, True
        _open_windows.discard(self)

    def _open(self, size: tuple[int, int]) -> pygame.Window:
        shrink = min(1, *(room / length for room, length in zip(room_on_screen(), size, strict=True)))
        fitted = [max(1, round(length * shrink)) for length in size]
        self._window = pygame.Window(self.title, fitted, hidden=True)
        self._window.get_surface()  # SDL may build the window anew for this, which would flicker
        self._window.show()
        _open_windows.add(self)
        pygame.register_quit(_close_all)
        return self._window

    def _answer_desktop(self) -> None:
        if self._window is None:
            return
        if not pygame.display.get_init():
            _close_all()
            return
        for event in pygame.event.get([pygame.WINDOWCLOSE, _SDL_WINDOW_EVENT]):
            if event.type != pygame.WINDOWCLOSE:
                pygame.event.post(event)
                continue
            for window in list(_open_windows):
                if getattr(event, "window", None) is window._window:
                    window.close()
        # If nobody reads the queue, mouse movements fill it and the click on Close is dropped.
        for event in pygame.event.get(pygame.MOUSEMOTION, pump=False)[-1:]:
            pygame.event.post(event)


def _start_video() -> None:
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL swallows the signal of `kill`
    if not pygame.display.get_init():
        _close_all()
        pygame.display.init()


def _close_all() -> None:
    """Someone else shut Pygame's display down, and with it every window. Their handles must not be used."""
    for window in list(_open_windows):
        window.close()
