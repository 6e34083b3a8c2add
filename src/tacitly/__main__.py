"""The `tacitly` command."""

import gc
import sys


def main() -> None:
    # A hook runs on each of an agent's tool calls, and loading the command line would double its time.
    folder, arguments = (sys.argv[2], sys.argv[3:]) if sys.argv[1:2] == ["-C"] and sys.argv[2:] else (".", sys.argv[1:])
    if arguments[:1] == ["hook"] and arguments[1:] and not {"-h", "--help"} & set(arguments):
        gc.disable()  # it ends long before memory matters
        sys.dont_write_bytecode = False  # containers often set it, and compiling would triple every call
        from tacitly.server.hook import run_hook

        run_hook(arguments[1], "--check" in arguments, folder)
    gc.set_threshold(50_000)  # by default, imports and long lists of lessons are scanned again and again
    try:
        from tacitly.cli.running import run_command

        run_command(is_server=arguments[:1] == ["mcp"])
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
