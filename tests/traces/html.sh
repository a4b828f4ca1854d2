#!/bin/bash
# The page, in headless Chromium.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need chromium
need_built json
build "$CC" workload "$SOURCE/tests/traces/workload.c"

# render TRACE: zooms in twice, and leaves the document in the file dom.
render() {
    tare report --html page.html "$1"
    cat >>page.html <<'END'
<script>
const pixels = pen.getImageData(0, AXIS + LABEL + 2, canvas.width, 1).data;
for (const key of "++") dispatchEvent(new KeyboardEvent("keydown", {key}));
document.body.append(`painted ${pixels.some(byte => byte)}, zoom ${whole / shown}, images ${document.images.length}.`);
</script>
END
    HOME=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --user-data-dir=profile --dump-dom "file://$PWD/page.html" >dom 2>chromium.log
    expect_match dom 'painted true, zoom 4, images 0\.'
}

tare record -o mixed -e net:lo:rx_bytes -- ./workload mixed
render mixed
expect_match dom '<td class="text">pair</td><td class="">120</td>'
expect_match dom '<td class="text">&lt;/script&gt;&lt;!--'
expect 'outside references' 0 "$(grep -cE '(src|href)="|https?://' page.html || true)"

tare record -o long -- ./workload pairs 5000000
render long
expect_match dom '<td class="">5,000,000</td>'
[ "$(wc -c <page.html)" -lt 8000000 ] || fail 'the page of ten million events is too large'
