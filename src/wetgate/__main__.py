"""The `wetgate` command. It imports almost nothing before it can end cleanly on Ctrl-C."""

import signal
import sys


def main() -> None:
    pressed = []

    def interrupt(*_: object) -> None:
        pressed.append(True)
        raise KeyboardInterrupt

    def unraisable(report: "sys.UnraisableHookArgs") -> None:
        """Ctrl-C in a destructor or a callback from C is swallowed, so it is pressed again."""
        if report.exc_type is KeyboardInterrupt:
            from threading import Timer

            Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        elif not pressed:
            sys.__unraisablehook__(report)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # and not ignored, as under nohup
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = unraisable
    try:
        from wetgate.cli import run

        run()
    except (KeyboardInterrupt, Exception):
        if not pressed:  # a library that is interrupted while loading may raise anything
            raise
        print("wetgate: interrupted", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
