#!/bin/sh
# Run through a link named DIR/PROGRAM: notes its process ID for reap.sh, then
# becomes DIR/bin/PROGRAM.
echo "$$" >"$0.pid"
exec "${0%/*}/bin/${0##*/}" "$@"
