#!/bin/sh
# reap.sh DIR waits for its input to close, as it does however the test binary
# ends, then kills what launch.sh started in DIR and removes DIR.
trap '' HUP INT QUIT TERM
read -r _
for file in "$1"/*.pid; do
  if [ -f "$file" ]; then
    kill -KILL "$(cat "$file")"
  fi
done
# A dying process may still write a file.
rm -rf "$1" || { sleep 1 && rm -rf "$1"; }
