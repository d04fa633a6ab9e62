#!/bin/sh
# Moves the buffers that dead ranks left on this node into the run's folder. A rank that ends well leaves none.
[ -n "$RANKLOOM_BUFFERS" ] && [ -d "$RANKLOOM_RAW" ] || exit 0
for buffer in "$RANKLOOM_BUFFERS"/*.buffer; do
    if [ -f "$buffer" ]; then mv -f -- "$buffer" "$RANKLOOM_RAW/"; fi
done
exit 0
