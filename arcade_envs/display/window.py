"""A window that shows frames at a steady pace. Several can be open, and each closes by itself."""

import math
import os
import time
import weakref
from collections.abc import Sequence

import pygame

from arcade_envs.display.drawing import new_surface
from arcade_envs.display.widgets import BACKGROUND, icon

Size = tuple[int, int]

_INVISIBLE_DRIVERS = ("dummy", "offscreen", "evdev")
_DESKTOP_MARGINS = (16, 96)  # for the window's frame and a task bar
_LONGEST_NAP = 0.02
_MOSAIC_GAP = 4
_SDL_WINDOW_EVENT = 0x200  # the desktop's events wait under this type, and WINDOWCLOSE misses them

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


def room_on_screen() -> Size:
    """The size of the largest window that fits."""
    _start_video()
    width, height = pygame.display.get_desktop_sizes()[0]
    return width - _DESKTOP_MARGINS[0], height - _DESKTOP_MARGINS[1]


def asks_to_quit(event: pygame.event.Event) -> bool:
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
    """Opens at the first frame, in that frame's size unless it is given one, and no larger than the screen.

    A person can resize it, and frames are scaled to fit. It leaves keys and clicks in Pygame's event
    queue, for whichever loop wants them.
    """

    def __init__(self, title: str, size: Size | None = None) -> None:
        self.title, self._size = title, size
        self.closed = False
        self._window: pygame.Window | None = None
        self._due = -math.inf
        self._corner, self._zoom = (0, 0), 1.0  # of the last frame

    @property
    def size(self) -> Size:
        return self._window.size if self._window else _fitted(self._size or (1, 1), room_on_screen(), 1)

    def retitle(self, title: str) -> None:
        self.title = title
        if self._window is not None:
            self._window.title = title

    def reshape(self, title: str, size: Size) -> None:
        """Take on another title and size, around the same centre."""
        self.retitle(title)
        self._size = size
        if (window := self._window) is None:
            return
        old = pygame.Rect(window.position, window.size)
        new = pygame.Rect((0, 0), _fitted(size, room_on_screen(), 1))
        new.center = old.center
        desktop = pygame.Rect((_DESKTOP_MARGINS[0] // 2, _DESKTOP_MARGINS[1] // 2), room_on_screen())
        window.size = new.size
        window.position = (new.clamp(desktop) if desktop.collidepoint(old.center) else new).topleft

    def confine_mouse(self, confined: bool) -> None:
        if self._window is not None and self._window.grab_mouse != confined:
            self._window.grab_mouse = confined

    def events(self) -> list[pygame.event.Event]:
        """Empty the queue. The positions of the mouse are in the pixels of the last frame."""
        events = pygame.event.get()
        for event in events:
            if event.type == pygame.QUIT:  # so that an outer loop on the same window ends too
                self.close()
            elif hasattr(event, "pos"):
                x, y = (pygame.Vector2(event.pos) - self._corner) / self._zoom
                event.pos = math.floor(x), math.floor(y)
        return events

    def show(self, frame: pygame.Surface, fps: float) -> None:
        """Wait for the frame's turn, and show it. A closed window does neither."""
        self.wait(fps)
        if self.closed:
            return
        window = self._window or self._open(self._size or frame.get_size())
        screen = window.get_surface()
        size = _fitted(frame.get_size(), screen.get_size())
        self._zoom = size[0] / frame.get_width()
        self._corner = (screen.get_width() - size[0]) // 2, (screen.get_height() - size[1]) // 2
        if size != screen.get_size():
            screen.fill(BACKGROUND)
        screen.blit(frame if self._zoom == 1 else pygame.transform.smoothscale(frame, size), self._corner)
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

    def _open(self, size: Size) -> "pygame.Window":
        size = _fitted(size, room_on_screen(), 1)
        self._window = pygame.Window(self.title, size, hidden=True, resizable=True)
        self._window.get_surface()  # SDL may build the window anew for this, which would flicker
        self._window.set_icon(icon(128))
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


def _fitted(size: Size, room: Size, most_zoom: float = math.inf) -> Size:
    zoom = min(most_zoom, room[0] / size[0], room[1] / size[1])
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))


def _start_video() -> None:
    if not hasattr(pygame, "Window"):
        raise OSError(
            f"a window needs pygame-ce, but `import pygame` gives plain pygame {pygame.version.ver}. "
            "The two overwrite each other's files. "
            "Run `pip uninstall -y pygame pygame-ce`, then `pip install pygame-ce`"
        )
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL swallows the signal of `kill`
    if not pygame.display.get_init():
        _close_all()
        pygame.display.init()


def _close_all() -> None:
    """Someone else shut Pygame's display down, and with it every window. Their handles must not be used."""
    for window in list(_open_windows):
        window.close()
